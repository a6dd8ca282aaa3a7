import { freshId } from "@/lib/ids";

import {
  type Architecture,
  BLOCK,
  type Block,
  idsOf,
  INPUT,
  type Layer,
  layerOf,
  links,
  type Sheet,
} from "./architecture";
import { addLayers, newLayer, redirectAll } from "./edits";

export function blockOf({ blocks }: Pick<Architecture, "blocks">, layer: Layer | undefined): Block | undefined {
  return layer?.layer === BLOCK ? blocks.find((block) => block.name === layer.params.block) : undefined;
}

/** The blocks that are entered by opening these layers in turn, as far as they exist. */
export function blocksAlong(architecture: Architecture, path: string[]): Block[] {
  const entered: Block[] = [];
  for (const id of path) {
    const block = blockOf(architecture, layerOf(entered.at(-1) ?? architecture, id));
    if (!block) break;
    entered.push(block);
  }
  return entered;
}

/** The blocks that these layers run, at any depth. */
export function blocksUsed(architecture: Pick<Architecture, "blocks">, layers: Layer[]): Block[] {
  const direct = (some: Layer[]) => some.flatMap((layer) => blockOf(architecture, layer) ?? []);
  const used = new Set(direct(layers));
  for (const block of used) for (const inner of direct(block.layers)) used.add(inner);
  return architecture.blocks.filter((block) => used.has(block));
}

/** Replaces the layers of a block, or without a name those of the network. A block goes with its last use. */
export function withSheet(whole: Architecture, name: string | undefined, sheet: Sheet, added: Block[] = []) {
  const { layers, output } = sheet;
  const blocks = [...whole.blocks, ...added].map((block) => (block.name === name ? { name, layers, output } : block));
  const next: Architecture = name === undefined ? { layers, output, blocks } : { ...whole, blocks };
  const [before, after] = [whole, next].map((one) => blocksUsed(one, one.layers).map((block) => block.name));
  return { ...next, blocks: blocks.filter((block) => after!.includes(block.name) || !before!.includes(block.name)) };
}

export function usesOf({ layers, blocks }: Architecture, name: string): number {
  const all = [...layers, ...blocks.flatMap((block) => block.layers)];
  return all.filter((layer) => layer.layer === BLOCK && layer.params.block === name).length;
}

export function renameBlock(architecture: Architecture, from: string, to: string): Architecture {
  const follow = (layers: Layer[]) =>
    layers.map((layer) =>
      layer.layer === BLOCK && layer.params.block === from
        ? { ...layer, params: { ...layer.params, block: to } }
        : layer,
    );
  const blocks = architecture.blocks.map((block) => ({
    ...block,
    name: block.name === from ? to : block.name,
    layers: follow(block.layers),
  }));
  return { ...architecture, layers: follow(architecture.layers), blocks };
}

export function emptyBlock({ blocks }: Architecture): Block {
  const taken = blocks.map((block) => block.name);
  return { name: freshId(BLOCK, taken), layers: [], output: INPUT };
}

/** The one card that feeds these layers and the one of them that feeds others, if they have just one of each. */
export function endsOf(sheet: Sheet, ids: string[]): { entry: string; exit: string } | null {
  const inside = new Set(ids);
  const crossing = links(sheet).filter(({ source, target }) => inside.has(source) !== inside.has(target));
  const sources = [...new Set(crossing.map((link) => link.source))];
  const [entries, exits] = [sources.filter((id) => !inside.has(id)), sources.filter((id) => inside.has(id))];
  const allFed = ids.every((id) => layerOf(sheet, id)?.inputs.length);
  return allFed && entries.length === 1 && exits.length === 1 ? { entry: entries[0]!, exit: exits[0]! } : null;
}

/** Moves layers into a new block, and puts one use of it in their place. */
export function groupLayers(architecture: Architecture, sheet: Sheet, ids: string[]) {
  const ends = endsOf(sheet, ids);
  if (!ends) return null;
  const inner = { layers: sheet.layers.filter(({ id }) => ids.includes(id)), output: ends.exit };
  const block: Block = { ...emptyBlock(architecture), ...redirectAll(inner, ends.entry, INPUT) };
  const use = { ...newLayer(sheet, BLOCK, { block: block.name }, block.name), inputs: [ends.entry] };
  const rest = { ...sheet, layers: sheet.layers.filter(({ id }) => !ids.includes(id)) };
  return { block, use, sheet: addLayers(redirectAll(rest, ends.exit, use.id), [use], ends.entry) };
}

/** Copies of layers under ids that a sheet lacks. `outer` gives what stands for an input from beyond them. */
export function copiesFor(sheet: Sheet, layers: Layer[], outer: (id: string) => string[]) {
  const [taken, ids] = [idsOf(sheet), new Map<string, string>()];
  for (const { id } of layers) ids.set(id, freshId(id, [...taken, ...ids.values()]));
  const copies = layers.map((layer) => ({
    ...layer,
    id: ids.get(layer.id)!,
    inputs: layer.inputs.flatMap((id) => ids.get(id) ?? outer(id)),
  }));
  return { copies, ids };
}

/** Puts the layers of a block in the place of a use of it, once for each repetition. */
export function ungroup(sheet: Sheet, use: Layer, block: Block): Sheet {
  const repeat = Math.min(Math.max(Number(use.params.repeat) || 1, 1), 100);
  let [next, last] = [sheet, use.inputs[0]];
  for (let time = 0; time < repeat; time++) {
    const entry = last === undefined ? [] : [last];
    const { copies, ids } = copiesFor(next, block.layers, () => entry);
    next = addLayers(next, copies, last);
    last = ids.get(block.output ?? INPUT) ?? last;
    if (use.params.skip && last !== undefined) {
      const sum = { ...newLayer(next, "add"), inputs: [last, ...entry] };
      [next, last] = [addLayers(next, [sum], last), sum.id];
    }
  }
  return redirectAll({ ...next, layers: next.layers.filter((layer) => layer.id !== use.id) }, use.id, last);
}
