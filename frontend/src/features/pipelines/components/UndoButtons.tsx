import { Group } from "@mantine/core";
import { IconArrowBackUp, IconArrowForwardUp } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { useShortcuts } from "@/components/flow/useShortcuts";
import { IconButton } from "@/components/IconButton";
import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";

const dimmed = (able: boolean) => (able ? {} : { disabled: true, opacity: 0.4, bg: "transparent" });

export function UndoButtons({ draft: { undo, redo, canUndo, canRedo, flush } }: { draft: PipelineDraft }) {
  const { t } = useTranslation();
  useShortcuts({ "mod+z": undo, "mod+shift+z": redo, "mod+y": redo, "mod+s": () => void flush() });
  return (
    <Group gap={0} flex="none">
      <IconButton icon={IconArrowBackUp} label={t("flow.keys.undo")} onClick={undo} {...dimmed(canUndo)} />
      <IconButton icon={IconArrowForwardUp} label={t("flow.keys.redo")} onClick={redo} {...dimmed(canRedo)} />
    </Group>
  );
}
