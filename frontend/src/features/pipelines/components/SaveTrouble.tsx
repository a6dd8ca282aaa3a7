import { Alert, Button, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";

import { NewPipelineDialog } from "./NewPipelineDialog";

/** Says why the draft is not saved, and offers the ways on. */
export function SaveTrouble({ draft, onReload }: { draft: PipelineDraft; onReload: () => void }) {
  const { t } = useTranslation();
  if (!draft.error) return null;
  const conflict = draft.status === "conflict";
  return (
    <Alert color={conflict ? "yellow" : "red"} radius={0} py={8} flex="none">
      <Group gap="xs" wrap="nowrap">
        <Text flex={1}>
          {conflict ? t("editor.conflict") : t("editor.saveFailed", { reason: draft.error.message })}
        </Text>
        <DialogButton
          size="xs"
          variant="default"
          dialog={(close) => <NewPipelineDialog copyOf={draft.document} onClose={close} />}
        >
          {t("editor.saveCopy")}
        </DialogButton>
        <Button size="xs" variant="default" onClick={conflict ? onReload : () => void draft.flush()}>
          {t(conflict ? "editor.loadTheirs" : "common.retry")}
        </Button>
      </Group>
    </Alert>
  );
}
