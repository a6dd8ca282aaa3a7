import { notifications } from "@mantine/notifications";
import { useTranslation } from "react-i18next";

import type { CanvasView } from "@/components/flow/useCanvasView";

import { BLOCK, INPUT, type Layer, lastLink, layerOf, type Link, links, type Sheet } from "./architecture";
import { blockOf, emptyBlock, endsOf, groupLayers, ungroup } from "./blocks";
import { copyText, paste } from "./clipboard";
import { addLayers, disconnect, insertLayer, newLayer, redirect, removeLayer } from "./edits";
import type { Design } from "./useDesign";

/** Where a new layer goes: on a wire, or on a new branch from a card. */
export type Spot = { link: Link; card?: undefined } | { card: string; link?: undefined };

/** The palette's name for a further use of a block. */
export const reuseName = (block: string): string => `${BLOCK}/${block}`;

export type LayerActions = ReturnType<typeof useLayerActions>;

/** What the palette, the keys and the buttons do. */
export function useLayerActions(design: Design, view: CanvasView) {
  const { t } = useTranslation();
  const { architecture, sheet, selection, commit } = design;
  const selected = selection.ids.filter((id) => layerOf(sheet, id));

  /** The wire that leaves the selection, or else the one into the output. */
  const onwards = (): Link =>
    links(sheet).find(({ source, target }) => selection.ids.includes(source) && !selection.ids.includes(target)) ??
    lastLink(sheet);

  function placed(layer: Layer, { link, card }: Spot, also: string[]): Sheet {
    if (design.specNamed(layer.layer)?.max_inputs === 0) {
      // An input layer takes the place of all features on a wire from those, and otherwise starts a branch.
      return addLayers(link?.source === INPUT ? redirect(sheet, link, layer.id) : sheet, [layer]);
    }
    return link ? insertLayer(sheet, layer, link, ...also) : addLayers(sheet, [{ ...layer, inputs: [card] }], card);
  }

  /** `name` is the palette's. `also` are further inputs. */
  function add(name: string, spot?: Spot, ...also: string[]) {
    const added = name === BLOCK ? [emptyBlock(architecture)] : [];
    const block = added[0] ?? architecture.blocks.find((one) => reuseName(one.name) === name);
    const layer = block ? newLayer(sheet, BLOCK, { block: block.name }, block.name) : newLayer(sheet, name);
    const [only] = selection.ids.length === 1 ? selected : [];
    const leadsNowhere = only !== undefined && !links(sheet).some((link) => link.source === only);
    commit(placed(layer, spot ?? (leadsNowhere ? { card: only } : { link: onwards() }), also), { added });
    view.show([layer.id], { focus: false });
  }

  function pasteText(text: string | null) {
    const pasted = text && paste(architecture, sheet, text, onwards());
    if (!pasted) return void notifications.show({ color: "yellow", message: t("network.nothingToPaste") });
    commit(pasted.sheet, { added: pasted.blocks });
    view.show(pasted.ids);
  }

  function remove(ids: string[], wires: Link[] = []) {
    commit(ids.reduce(removeLayer, wires.reduce(disconnect, sheet)));
    selection.set([]);
  }

  const copy = () => copyText(architecture, sheet, selected);
  return {
    selected,
    add,
    remove,
    copy,
    paste: pasteText,
    duplicate: () => void (selected.length && pasteText(copy())),
    canGroup: endsOf(sheet, selected) !== null,
    group() {
      const grouped = groupLayers(architecture, sheet, selected);
      if (!grouped) return void notifications.show({ color: "yellow", message: t("network.cannotGroup") });
      commit(grouped.sheet, { added: [grouped.block] });
      view.show([grouped.use.id]);
    },
    ungroup(use: Layer) {
      const block = blockOf(architecture, use);
      if (block) commit(ungroup(sheet, use, block));
    },
    open(id: string | undefined) {
      if (id && blockOf(architecture, layerOf(sheet, id))) design.onOpen([...design.path, id]);
    },
    /** The button that carries out the remedy for a layer's mismatch, if there is one. */
    remedy(id: string) {
      const remedy = design.remedyOf(id);
      const link = links(sheet).find(({ source, target }) => source === remedy?.source && target === id);
      if (!remedy || !link) return undefined;
      const layer = design.specNamed(remedy.insert)?.title ?? remedy.insert;
      return { label: t("network.insert", { layer }), onClick: () => add(remedy.insert, { link }) };
    },
  };
}
