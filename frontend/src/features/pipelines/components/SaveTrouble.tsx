import { Alert, Button, Group, Text, Tooltip } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { useRevisions } from "@/features/pipelines/api/history";
import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";

import { HistoryDialog } from "./HistoryDialog";
import { NewPipelineDialog } from "./NewPipelineDialog";

const BUTTON = { size: "xs", variant: "default", flex: "none" } as const;

/** Says why the draft is not saved, and offers the ways on. */
export function SaveTrouble({ draft }: { draft: PipelineDraft }) {
  const { t } = useTranslation();
  if (!draft.error) return null;
  const conflict = draft.status === "conflict";
  return (
    <Alert color={conflict ? "yellow" : "red"} radius={0} py={8} flex="none">
      <Group gap="xs" wrap="nowrap">
        {conflict ? (
          <Conflict draft={draft} />
        ) : (
          <>
            <Text flex={1}>{t("editor.saveFailed", { reason: draft.error.message })}</Text>
            <Button {...BUTTON} onClick={() => void draft.flush()}>
              {t("common.retry")}
            </Button>
          </>
        )}
        <DialogButton {...BUTTON} dialog={(close) => <NewPipelineDialog copyOf={draft.document} onClose={close} />}>
          {t("editor.saveCopy")}
        </DialogButton>
      </Group>
    </Alert>
  );
}

function Conflict({ draft }: { draft: PipelineDraft }) {
  const { t } = useTranslation();
  const author = useRevisions(draft.id, 1).data?.items[0]?.author;
  const settle = useMutation({ mutationFn: (way: "takeTheirs" | "keepMine") => draft[way]() });
  return (
    <>
      <Text flex={1}>{author ? t("conflict.by", { author }) : t("editor.conflict")}</Text>
      <DialogButton
        {...BUTTON}
        variant="subtle"
        color="gray"
        dialog={(close) => <HistoryDialog draft={draft} onClose={close} />}
      >
        {t("conflict.compare")}
      </DialogButton>
      {(["takeTheirs", "keepMine"] as const).map((way) => (
        <Tooltip key={way} label={t(`conflict.${way}Text`)}>
          <Button {...BUTTON} disabled={settle.isPending} onClick={() => settle.mutate(way)}>
            {t(`conflict.${way}`)}
          </Button>
        </Tooltip>
      ))}
    </>
  );
}
