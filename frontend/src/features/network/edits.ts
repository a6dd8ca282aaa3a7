import { withParam } from "@/features/catalogue/params";
import type { Params } from "@/features/catalogue/types";
import { freshId } from "@/lib/ids";

import { idsOf, INPUT, inputsOf, type Layer, layerOf, type Link, links, OUTPUT, type Sheet } from "./architecture";

export function newLayer(sheet: Sheet, kind: string, params: Params = {}, name = kind): Layer {
  return { id: freshId(name, idsOf(sheet)), layer: kind, params, inputs: [], position: { x: 0, y: 0 } };
}

function change(sheet: Sheet, id: string, changed: (layer: Layer) => Layer): Sheet {
  return { ...sheet, layers: sheet.layers.map((layer) => (layer.id === id ? changed(layer) : layer)) };
}

export function setInputs(sheet: Sheet, id: string, inputs: string[]): Sheet {
  if (id === OUTPUT) return { ...sheet, output: inputs.at(-1) ?? null };
  return change(sheet, id, (layer) => ({ ...layer, inputs }));
}

export function setParam(sheet: Sheet, id: string, name: string, value: unknown): Sheet {
  return change(sheet, id, (layer) => ({ ...layer, params: withParam(layer.params, name, value) }));
}

/** Makes a wire start at another layer. It keeps its place among its target's inputs. */
export function redirect(sheet: Sheet, { source, target }: Link, to: string): Sheet {
  const inputs = target === OUTPUT ? [source] : inputsOf(sheet, target);
  return setInputs(
    sheet,
    target,
    inputs.map((id) => (id === source ? to : id)),
  );
}

/** Makes every wire from one layer start at another, or with `undefined` removes those wires. */
export function redirectAll({ layers, output }: Sheet, from: string, to: string | undefined): Sheet {
  const moved = (id: string) => (id === from ? (to ?? []) : id);
  return {
    layers: layers.map((layer) => ({ ...layer, inputs: layer.inputs.flatMap(moved) })),
    output: output === from ? (to ?? null) : output,
  };
}

export function disconnect(sheet: Sheet, { source, target }: Link): Sheet {
  const others = inputsOf(sheet, target).filter((id) => id !== source);
  return setInputs(sheet, target, others);
}

/** Adds layers as they are wired, listed after `after`. */
export function addLayers(sheet: Sheet, added: Layer[], after = INPUT): Sheet {
  const place = sheet.layers.findIndex((other) => other.id === after) + 1;
  return { ...sheet, layers: sheet.layers.toSpliced(place, 0, ...added) };
}

/** Puts a layer on a wire. `also` are its further inputs. */
export function insertLayer(sheet: Sheet, layer: Layer, link: Link, ...also: string[]): Sheet {
  return addLayers(redirect(sheet, link, layer.id), [{ ...layer, inputs: [link.source, ...also] }], link.source);
}

/** Removes a layer. What it fed is then fed by its first input. */
export function removeLayer(sheet: Sheet, id: string): Sheet {
  const before = inputsOf(sheet, id).find((source) => source !== id);
  const rest = redirectAll({ ...sheet, layers: sheet.layers.filter((layer) => layer.id !== id) }, id, before);
  // Taking out a whole branch would otherwise leave a merge with one layer twice, on what looks like one wire.
  const fed = new Set(links(sheet).flatMap(({ source, target }) => (source === id ? [target] : [])));
  const once = (layer: Layer) => (fed.has(layer.id) ? { ...layer, inputs: [...new Set(layer.inputs)] } : layer);
  return { ...rest, layers: rest.layers.map(once) };
}

/** Takes a layer with at most one input from its place, and puts it on a wire. */
export function moveLayer(sheet: Sheet, id: string, link: Link): Sheet {
  const layer = layerOf(sheet, id);
  if (!layer || layer.inputs.length > 1 || link.source === id || link.target === id) return sheet;
  const rest = redirectAll({ ...sheet, layers: sheet.layers.filter((other) => other !== layer) }, id, layer.inputs[0]);
  // Where the layer stood beside this very wire, its target now has that source twice: only one of them moves.
  const inputs = inputsOf(rest, link.target);
  const wired = setInputs(rest, link.target, inputs.length ? inputs.with(inputs.indexOf(link.source), id) : [id]);
  return addLayers(wired, [{ ...layer, inputs: [link.source] }], link.source);
}

/** The gap beyond a layer's neighbour, if the way there does not fork. */
export function linkBeyond(sheet: Sheet, id: string, direction: "up" | "down"): Link | undefined {
  const [near, far] = direction === "up" ? (["target", "source"] as const) : (["source", "target"] as const);
  function only(name?: string) {
    const found = links(sheet).filter((link) => link[near] === name);
    return found.length === 1 ? found[0] : undefined;
  }
  return inputsOf(sheet, id).length === 1 ? only(only(id)?.[far]) : undefined;
}

export const isName = (text: string): boolean => /^[A-Za-z0-9_-]{1,64}$/.test(text);

export function renameLayer(sheet: Sheet, id: string, name: string): Sheet {
  return change(redirectAll(sheet, id, name), id, (layer) => ({ ...layer, id: name }));
}
