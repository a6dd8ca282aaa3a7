import { Divider, Drawer, Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { NodeFindings } from "@/features/reports/components/Findings";
import { hasFindings } from "@/features/reports/findings";
import type { Run } from "@/features/runs/api/runs";

import { NodeOutcome } from "./NodeOutcome";
import { NodePreview } from "./NodePreview";

interface Props {
  run: Run;
  node: string | null;
  titleOf: (node: string) => string;
  onClose: () => void;
}

export function NodeDrawer({ run, node, titleOf, onClose }: Props) {
  const { t } = useTranslation();
  const state = node !== null && Object.hasOwn(run.nodes, node) ? run.nodes[node] : undefined;
  return (
    <Drawer
      opened={Boolean(state)}
      onClose={onClose}
      position="right"
      size="min(860px, 92vw)"
      title={node && state && titleOf(node)}
      closeButtonProps={{ "aria-label": t("steps.close") }}
      overlayProps={{ backgroundOpacity: 0.25 }}
      styles={{ title: { fontWeight: 600, fontSize: 17 } }}
    >
      {node && state && (
        <Stack gap="sm">
          <NodeOutcome state={state} />
          <Divider />
          <NodePreview runId={run.id} node={node} state={state} reported={hasFindings(run.results, node)} />
          <NodeFindings runId={run.id} node={node} results={run.results} titleOf={titleOf} />
        </Stack>
      )}
    </Drawer>
  );
}
