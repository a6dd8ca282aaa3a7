import { Group, Paper } from "@mantine/core";
import { IconHierarchy2 } from "@tabler/icons-react";
import { Panel } from "@xyflow/react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { ForMembers } from "@/components/ForMembers";
import { IconButton } from "@/components/IconButton";
import { useCanEdit } from "@/lib/project";

import { type Shortcut, ShortcutSheet } from "./ShortcutSheet";
import { useShortcuts } from "./useShortcuts";

interface Props {
  onArrange: () => void;
  shortcuts?: Shortcut[];
  /** More buttons, for those who may edit. */
  children?: ReactNode;
}

/** The buttons in a canvas's top left corner. */
export function CanvasTools({ onArrange, shortcuts, children }: Props) {
  const { t } = useTranslation();
  useShortcuts({ l: useCanEdit() && onArrange });
  return (
    <Panel position="top-left">
      <Paper withBorder p={2}>
        <Group role="toolbar" aria-label={t("flow.tools")} gap={0}>
          <ForMembers>
            {children}
            <IconButton icon={IconHierarchy2} label={t("flow.keys.arrange")} onClick={onArrange} />
          </ForMembers>
          <ShortcutSheet more={shortcuts} />
        </Group>
      </Paper>
    </Panel>
  );
}
