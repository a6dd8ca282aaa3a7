import type { Schemas } from "@/api/client";

export type Architecture = Schemas["Architecture"];
export type Block = Schemas["LayerBlock"];
export type Layer = Schemas["LayerNode"];

/** What one canvas shows: the network's own layers, or a block's. */
export type Sheet = Pick<Architecture, "layers" | "output">;

export const INPUT = "input";
export const OUTPUT = "output";
/** The kind of layer that runs a block. */
export const BLOCK = "block";

/** A wire from one layer to another, and so a gap where a layer can go. */
export interface Link {
  source: string;
  target: string;
}

export const linkId = ({ source, target }: Link): string => `${source}:${target}`;

const listed = <T>(value: T[] | undefined) => (Array.isArray(value) ? value : []) as (Partial<T> | null)[];

function readSheet({ layers, output = INPUT }: Partial<Sheet>): Sheet {
  return {
    output,
    layers: listed(layers).map((layer, index) => ({
      id: String(layer?.id ?? index),
      layer: String(layer?.layer),
      params: layer?.params ?? {},
      inputs: Array.isArray(layer?.inputs) ? layer.inputs.map(String) : [],
      position: layer?.position ?? { x: 0, y: 0 },
    })),
  };
}

/** Reads the parameter, which a draft may store in any form, filling in what was left out. */
export function readArchitecture(value: unknown): Architecture {
  const stored = (value ?? {}) as Partial<Architecture>;
  const blocks = listed(stored.blocks).map((block) => ({ name: String(block?.name), ...readSheet(block ?? {}) }));
  return { ...readSheet(stored), blocks };
}

export const idsOf = ({ layers }: Sheet): string[] => [...new Set([INPUT, ...layers.map(({ id }) => id), OUTPUT])];

export const layerOf = ({ layers }: Sheet, id: string | undefined) => layers.find((layer) => layer.id === id);

export function inputsOf(sheet: Sheet, id: string): string[] {
  if (id === OUTPUT) return sheet.output === null ? [] : [sheet.output];
  return layerOf(sheet, id)?.inputs ?? [];
}

/** Each wire once, leaving out those from layers that are gone. */
export function links(sheet: Sheet): Link[] {
  const ids = idsOf(sheet);
  return ids.flatMap((target) =>
    [...new Set(inputsOf(sheet, target))].filter((id) => ids.includes(id)).map((source) => ({ source, target })),
  );
}

/** The gap just before the output. */
export function lastLink({ layers, output }: Sheet): Link {
  return { source: output ?? layers.at(-1)?.id ?? INPUT, target: OUTPUT };
}

/** A layer and all that it feeds, however indirectly. */
export function downstream(sheet: Sheet, id: string): Set<string> {
  const [found, all] = [new Set([id]), links(sheet)];
  for (const from of found) for (const { source, target } of all) if (source === from) found.add(target);
  return found;
}

/** The cards that may feed one without making a cycle. */
export function possibleSources(sheet: Sheet, target: string): string[] {
  const below = downstream(sheet, target);
  return idsOf(sheet).filter((id) => id !== OUTPUT && !below.has(id));
}
