import type { Schemas } from "@/api/client";
import { withParam } from "@/features/catalogue/params";
import { freshId } from "@/lib/ids";

export type Architecture = Schemas["Architecture"];
export type Layer = Schemas["LayerNode"];

export const INPUT = "input";
export const OUTPUT = "output";

/** A connection from one layer to the next, and so a gap where a layer can go. */
export interface Link {
  source: string;
  target: string;
}

/** Reads the parameter, which a draft may store in any form, filling in what was left out. */
export function readArchitecture(value: unknown): Architecture {
  const { layers, blocks = [], output = INPUT } = (value ?? {}) as Partial<Architecture>;
  const stored = (Array.isArray(layers) ? layers : []) as (Partial<Layer> | null)[];
  return {
    output,
    blocks,
    layers: stored.map((layer, index) => ({
      id: String(layer?.id ?? index),
      layer: String(layer?.layer),
      params: layer?.params ?? {},
      inputs: Array.isArray(layer?.inputs) ? layer.inputs : [],
      position: layer?.position ?? { x: 0, y: 0 },
    })),
  };
}

export function links({ layers, output }: Architecture): Link[] {
  const inner = layers.flatMap((layer) => layer.inputs.map((source) => ({ source, target: layer.id })));
  return output === null ? inner : [...inner, { source: output, target: OUTPUT }];
}

/** The gap just before the output layer. */
export function lastLink({ layers, output }: Architecture): Link {
  return { source: output ?? layers.at(-1)?.id ?? INPUT, target: OUTPUT };
}

export function newLayer({ layers }: Architecture, kind: string): Layer {
  const id = freshId(kind, [INPUT, OUTPUT, ...layers.map((layer) => layer.id)]);
  return { id, layer: kind, params: {}, inputs: [], position: { x: 0, y: 0 } };
}

export function insertLayer(
  { layers, output, blocks }: Architecture,
  layer: Layer,
  { source, target }: Link,
): Architecture {
  const rewired = layers.map((other) =>
    other.id === target ? { ...other, inputs: other.inputs.map((id) => (id === source ? layer.id : id)) } : other,
  );
  const place = layers.findIndex((other) => other.id === source) + 1;
  return {
    layers: rewired.toSpliced(place, 0, { ...layer, inputs: [source] }),
    blocks,
    output: target === OUTPUT ? layer.id : output,
  };
}

/** Removes a layer and closes the gap. */
export function removeLayer({ layers, output, blocks }: Architecture, id: string): Architecture {
  const before = layers.find((layer) => layer.id === id)?.inputs[0] ?? INPUT;
  const skip = (name: string) => (name === id ? before : name);
  return {
    layers: layers.filter((layer) => layer.id !== id).map((layer) => ({ ...layer, inputs: layer.inputs.map(skip) })),
    blocks,
    output: output === null ? null : skip(output),
  };
}

export function moveLayer(architecture: Architecture, id: string, link: Link): Architecture {
  const layer = architecture.layers.find((other) => other.id === id);
  if (!layer || link.source === id || link.target === id) return architecture;
  return insertLayer(removeLayer(architecture, id), layer, link);
}

/** The gap beyond a layer's neighbour, if that neighbour is not an end of the network. */
export function linkBeyond(architecture: Architecture, id: string, direction: "up" | "down"): Link | undefined {
  const [near, far] = direction === "up" ? (["target", "source"] as const) : (["source", "target"] as const);
  const from = (name?: string) => links(architecture).find((link) => link[near] === name);
  return from(from(id)?.[far]);
}

export function setLayerParam(architecture: Architecture, id: string, name: string, value: unknown): Architecture {
  const change = (layer: Layer) =>
    layer.id === id ? { ...layer, params: withParam(layer.params, name, value) } : layer;
  return { ...architecture, layers: architecture.layers.map(change) };
}
