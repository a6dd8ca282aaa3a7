import { Button, Group, Modal, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useEffect } from "react";
import { useTranslation } from "react-i18next";
import { useBlocker } from "react-router";

import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";
import { useProjectPaths } from "@/lib/route";

import { DRAFT_KEPT } from "./NewPipelineDialog";

/** Finishes saving before the user leaves the editor, and asks first if that cannot be done. */
export function LeaveGuard({ draft: { id, status, flush } }: { draft: PipelineDraft }) {
  const { t } = useTranslation();
  const editor = useProjectPaths().pipeline(id);
  const unsaved = status !== "saved";
  const { state, proceed, reset } = useBlocker(
    ({ nextLocation: next }) => unsaved && !next.pathname.startsWith(editor) && next.state !== DRAFT_KEPT,
  );
  const blocked = state === "blocked";

  useEffect(() => {
    if (blocked && status === "saving") void flush();
    if (blocked && status === "saved") proceed?.();
  }, [blocked, status, flush, proceed]);

  useWindowEvent("beforeunload", (event) => {
    if (!unsaved) return;
    void flush();
    event.preventDefault();
  });

  return (
    <Modal
      opened={blocked && (status === "failed" || status === "conflict")}
      title={t("editor.leaveQuestion")}
      withCloseButton={false}
      onClose={() => reset?.()}
    >
      <Text>{t("editor.leaveText")}</Text>
      <Group justify="flex-end" gap="xs" mt="lg">
        <Button variant="default" onClick={reset}>
          {t("editor.stay")}
        </Button>
        <Button color="red" onClick={proceed}>
          {t("editor.leave")}
        </Button>
      </Group>
    </Modal>
  );
}
