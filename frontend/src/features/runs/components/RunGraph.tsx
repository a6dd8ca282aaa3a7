import { Paper } from "@mantine/core";
import { useCallback } from "react";
import { useTranslation } from "react-i18next";

import { FlowCanvas } from "@/components/flow/FlowCanvas";
import { useViewState } from "@/components/flow/useViewState";
import type { Catalogue } from "@/features/catalogue/types";
import { NODE_TYPES } from "@/features/graph/components/ComponentCard";
import { useDiagram } from "@/features/graph/useDiagram";
import type { Run } from "@/features/runs/api/runs";

/** The graph as it was when the run began, with each node's state. */
export function RunGraph({ run: { graph, nodes: states }, catalogue }: { run: Run; catalogue: Catalogue }) {
  const { t } = useTranslation();
  const marks = useCallback(
    (id: string) => {
      const { state = "pending", message, progress } = states[id] ?? {};
      return { state, progress, summary: message || t(`states.${state}`) };
    },
    [states, t],
  );
  const { nodes, edges } = useDiagram(catalogue, graph, marks);
  return (
    <Paper
      component="section"
      aria-label={t("runs.graph")}
      withBorder
      pos="sticky"
      top={16}
      h="calc(100vh - 160px)"
      mih={420}
      mah={760}
      style={{ overflow: "hidden" }}
    >
      <FlowCanvas
        {...useViewState(nodes, edges)}
        nodeTypes={NODE_TYPES}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
        zoomOnScroll={false}
        preventScrolling={false}
      />
    </Paper>
  );
}
