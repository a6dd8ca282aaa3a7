import type { Edge } from "@xyflow/react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { Catalogue } from "@/features/catalogue/types";

import type { ComponentNode, Marks } from "./components/ComponentCard";
import { wireId } from "./edits";
import { specOf, titlesOf } from "./ports";
import type { Graph } from "./types";

/** A pipeline's nodes and wires in React Flow's terms. */
export function useDiagram(catalogue: Catalogue, graph: Graph, marks: (node: string) => Marks) {
  const { t } = useTranslation();
  return useMemo(() => {
    const titles = titlesOf(catalogue, graph);
    const nodes = graph.nodes.map((node): ComponentNode => {
      const title = titles.get(node.id) ?? node.id;
      const { inputs = [], outputs = [], category = "" } = specOf(catalogue, node) ?? {};
      const data = { title, component: node.component, category, inputs, outputs, ...marks(node.id) };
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
      ariaLabel: t("canvas.wire", { from: titles.get(wire.source), to: titles.get(wire.target) }),
    }));
    return { nodes, edges };
  }, [catalogue, graph, marks, t]);
}
