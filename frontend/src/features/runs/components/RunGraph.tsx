import { Paper } from "@mantine/core";
import { useCallback } from "react";
import { useTranslation } from "react-i18next";

import { FlowCanvas } from "@/components/flow/FlowCanvas";
import { useViewState } from "@/components/flow/useViewState";
import type { Catalogue } from "@/features/catalogue/types";
import { NODE_TYPES } from "@/features/graph/components/ComponentCard";
import { useDiagram } from "@/features/graph/useDiagram";
import type { Run } from "@/features/runs/api/runs";

interface Props {
  run: Run;
  catalogue: Catalogue;
  onOpen: (node: string) => void;
}

/** The graph as it was when the run began, with each node's state. */
export function RunGraph({ run: { graph, nodes: states }, catalogue, onOpen }: Props) {
  const { t } = useTranslation();
  const marks = useCallback(
    (id: string) => {
      const { state = "pending", message, progress, cached } = states[id] ?? {};
      return { state, progress, cached, summary: message || t(cached ? "outcome.cached" : `states.${state}`) };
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
        onNodeClick={(_, node) => onOpen(node.id)}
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
