import type { Edge } from "@xyflow/react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { Catalogue } from "@/features/catalogue/types";

import type { ComponentNode, Marks } from "./components/ComponentCard";
import { wireId } from "./edits";
import { specOf, titleOf } from "./ports";
import type { Graph } from "./types";

/** A pipeline in React Flow's terms. This is the only place where the two formats meet. */
export function useDiagram(catalogue: Catalogue, graph: Graph, marks: (node: string) => Marks) {
  const { t } = useTranslation();
  return useMemo(() => {
    const nodes = graph.nodes.map((node): ComponentNode => {
      const title = titleOf(catalogue, graph, node.id);
      const { inputs = [], outputs = [] } = specOf(catalogue, node) ?? {};
      const data = { title, component: node.component, inputs, outputs, ...marks(node.id) };
      return { id: node.id, type: "component", position: node.position, ariaLabel: title, data };
    });
    const byId = new Map(nodes.map((node) => [node.id, node.data]));
    const edges = graph.edges.map((wire): Edge => ({
      id: wireId(wire),
      source: wire.source,
      sourceHandle: wire.source_port,
      target: wire.target,
      targetHandle: wire.target_port,
      animated: byId.get(wire.target)?.state === "running",
      ariaLabel: t("canvas.wire", { from: byId.get(wire.source)?.title, to: byId.get(wire.target)?.title }),
    }));
    return { nodes, edges };
  }, [catalogue, graph, marks, t]);
}
