import { useMemo } from "react";

import type { Schemas } from "@/api/client";
import type { Selection } from "@/components/flow/useViewState";
import type { LayerSpec, Problem } from "@/features/catalogue/types";

import { type Architecture, type Block, layerOf, OUTPUT, type Sheet } from "./architecture";
import { blocksAlong, withSheet } from "./blocks";
import { layOut } from "./layout";

/** A network, and what analysis knows of it. */
export interface Network {
  specs: LayerSpec[];
  presets: Schemas["PresetSpec"][];
  architecture: Architecture;
  shapes: Schemas["LayerShape"][];
  totals: Schemas["NetworkAnalysis"] | null;
  problems: Problem[];
  /** That of the Train node that the network is wired to. */
  batchSize: number;
}

export interface Controls {
  /** The block layers that have been opened, from the outermost. */
  path: string[];
  selection: Selection;
  onOpen: (path: string[]) => void;
  /** Changes with one `key` that follow each other closely are undone together. */
  onChange: (architecture: Architecture, key?: string) => void;
}

export type Design = ReturnType<typeof useDesign>;

/** The sheet on show. Its layers go by their own ids here, where analysis names them by their paths. */
export function useDesign(network: Network, controls: Controls) {
  const { architecture, specs, shapes, problems, totals } = network;
  const { selection, onChange, onOpen } = controls;
  const entered = blocksAlong(architecture, controls.path);
  const path = controls.path.slice(0, entered.length);
  const block = entered.at(-1);
  const sheet: Sheet = block ?? architecture;
  const prefix = path.map((id) => `${id}/`).join("");

  // Typing in a field changes the sheet but not its wires, and laying out is the dearest part of drawing.
  const wiring = JSON.stringify({ ...sheet, layers: sheet.layers.map(({ id, inputs }) => ({ id, inputs })) });
  const layout = useMemo(() => layOut(JSON.parse(wiring) as Sheet), [wiring]);

  const specNamed = (name: string | undefined) => specs.find((spec) => spec.name === name);
  const specOf = (id: string) => specNamed(layerOf(sheet, id)?.layer);
  return {
    ...network,
    selection,
    onChange,
    onOpen,
    path,
    entered,
    block,
    sheet,
    layout,
    specNamed,
    specOf,
    mostInputs: (id: string) => (id === OUTPUT ? 1 : (specOf(id)?.max_inputs ?? 0)),
    shapeOf: (id: string) => shapes.find((shape) => shape.id === prefix + id),
    /** A block has the problems of the layers in it. */
    problemsOf: (id: string) => problems.filter(({ layer }) => `${layer}/`.startsWith(`${prefix}${id}/`)),
    remedyOf: (id: string) => totals?.remedies.find((remedy) => remedy.layer === prefix + id),
    /** `added` are the new blocks that the sheet uses. */
    commit: (next: Sheet, { key, added }: { key?: string; added?: Block[] } = {}) => {
      if (next !== sheet) onChange(withSheet(architecture, block?.name, next, added), key);
    },
  };
}
