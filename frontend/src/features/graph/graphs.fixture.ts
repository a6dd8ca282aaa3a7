import type { Catalogue, ComponentSpec, ParamSpec } from "@/features/catalogue/types";

import { addNode, connect, newNode } from "./edits";
import { placeBelow } from "./placing";
import type { Graph, Wire } from "./types";

function param(name: string, usual: unknown, when: ParamSpec["when"] = {}): ParamSpec {
  const rules = { required: false, nullable: false, minimum: null, maximum: null, choices: null, advanced: false };
  return { name, title: name, description: "", kind: "text", default: usual, when, above: {}, ...rules };
}

function component(name: string, inputs: object, outputs: object, params: ParamSpec[] = []): ComponentSpec {
  const ports = (types: object) =>
    Object.entries(types).map(([name, type]: [string, string]) => ({ name, type, optional: false }));
  const about = { title: name.toUpperCase(), description: "", methods: "", category: "", role: "other" as const };
  return { name, ...about, params, inputs: ports(inputs), outputs: ports(outputs) };
}

const SPLITTING = [param("seed", 0), param("method", "random"), param("column", null, { method: ["group"] })];

export const SPECS = {
  dataset: component("dataset", {}, { table: "table" }, [param("version", null)]),
  split: component("split", { table: "table" }, { train: "table", test: "table" }, SPLITTING),
  train: component("train", { network: "network" }, { model: "model" }, [param("layers", null)]),
  evaluate: component("evaluate", { model: "model", table: "table" }, {}),
};

export const catalogue: Catalogue = { components: Object.values(SPECS), layers: [], presets: [] };

/** A wire from its id. */
export function wire(id: string): Wire {
  const [source = "", source_port = "", target = "", target_port = ""] = id.split(/[.:]/);
  return { source, source_port, target, target_port };
}

/** A column of nodes, from components' names and wires' ids. */
export function graphOf(...parts: string[]): Graph {
  const empty: Graph = { format: 1, nodes: [], edges: [], notes: [] };
  return parts.reduce(
    (graph, part) =>
      part.includes(":") ? connect(graph, wire(part)) : addNode(graph, newNode(graph, part, placeBelow(graph))),
    empty,
  );
}
