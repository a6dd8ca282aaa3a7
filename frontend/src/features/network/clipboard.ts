import { freshId } from "@/lib/ids";

import { type Architecture, type Block, type Link, readArchitecture, type Sheet } from "./architecture";
import { blocksUsed, copiesFor, endsOf, renameBlock } from "./blocks";
import { addLayers, redirect } from "./edits";

const MARK = "modelyard-layers";

/** Some layers and the blocks that they run. `output` is set if they can stand on a wire as one piece. */
export function copyText(architecture: Architecture, sheet: Sheet, ids: string[]): string | null {
  const layers = sheet.layers.filter(({ id }) => ids.includes(id));
  if (layers.length === 0) return null;
  const output = endsOf(sheet, ids)?.exit ?? null;
  return JSON.stringify({ [MARK]: 1, layers, output, blocks: blocksUsed(architecture, layers) });
}

function readFragment(text: string): Architecture | null {
  try {
    const value = JSON.parse(text) as Record<string, unknown> | null;
    return value?.[MARK] ? readArchitecture(value) : null;
  } catch {
    return null;
  }
}

const meaning = ({ layers, output }: Block) =>
  JSON.stringify([output, layers.map(({ id, layer, params, inputs }) => [id, layer, params, inputs])]);

/** Renames the fragment's blocks whose names mean something else here. A block that is here already is shared. */
function adopt(architecture: Architecture, fragment: Architecture): Architecture {
  const clashes = (block: Block) =>
    architecture.blocks.some((own) => own.name === block.name && meaning(own) !== meaning(block));
  let adopted = fragment;
  for (let block; (block = adopted.blocks.find(clashes));) {
    const taken = [...architecture.blocks, ...adopted.blocks].map(({ name }) => name);
    adopted = renameBlock(adopted, block.name, freshId(block.name, taken));
  }
  return adopted;
}

/** Pastes onto a wire if the layers are one piece, and otherwise leaves them to be wired. Null for other text. */
export function paste(architecture: Architecture, sheet: Sheet, text: string, link: Link) {
  const read = readFragment(text);
  if (!read?.layers.length) return null;
  const { layers, output, blocks } = adopt(architecture, read);
  const { copies, ids } = copiesFor(sheet, layers, () => (output === null ? [] : [link.source]));
  const exit = output === null ? undefined : ids.get(output);
  return {
    sheet: addLayers(exit ? redirect(sheet, link, exit) : sheet, copies, link.source),
    blocks: blocks.filter(({ name }) => !architecture.blocks.some((own) => own.name === name)),
    ids: [...ids.values()],
  };
}
