import { useTranslation } from "react-i18next";

import { idsOf, INPUT, inputsOf, layerOf, linkId, OUTPUT } from "./architecture";
import { blockOf } from "./blocks";
import type { LayerFlowNode } from "./components/LayerCard";
import type { ShapeFlowEdge } from "./components/ShapeEdge";
import { sameLink } from "./layout";
import { END_LOOKS, layerLook } from "./looks";
import type { Design } from "./useDesign";
import type { Spot } from "./useLayerActions";
import { settingsText, shapeText } from "./wording";

/** A sheet in React Flow's terms. `aim` is where what is being dragged would land. */
export function useLayerDiagram(design: Design, aim: Spot | null) {
  const { t } = useTranslation();
  const { architecture, sheet, layout, block, shapeOf, problemsOf } = design;
  const messages = (id: string) => problemsOf(id).map((problem) => problem.message);
  // All that a layer is given is known, and it still gives nothing.
  const mismatched = (id: string) =>
    messages(id).length > 0 && !shapeOf(id) && inputsOf(sheet, id).length > 0 && inputsOf(sheet, id).every(shapeOf);

  function face(id: string) {
    const [layer, spec] = [layerOf(sheet, id), design.specOf(id)];
    if (id === INPUT || id === OUTPUT || !layer) {
      const end = id === INPUT ? INPUT : OUTPUT;
      const size = shapeOf(id)?.shape[0];
      const sized = end === OUTPUT && !block && size !== undefined;
      const text = sized ? t("network.outputSized", { count: size }) : t(`network.${end}${block ? "Block" : "Text"}`);
      return { look: END_LOOKS[end], title: t(`network.${end}`), subtitle: text, fixed: true };
    }
    const inner = blockOf(architecture, layer);
    const title = inner?.name ?? spec?.title ?? layer.layer;
    const settings = settingsText(layer, spec);
    const subtitle = inner ? `${t("network.layerCount", { count: inner.layers.length })} · ${settings}` : settings;
    return { look: layerLook(spec), title, subtitle, fixed: false, name: id, stacked: Number(layer.params.repeat) > 1 };
  }

  const nodes = idsOf(sheet).map((id): LayerFlowNode => {
    const shown = face(id);
    return {
      id,
      type: "layer",
      position: layout.corners.get(id)!,
      ariaLabel: shown.fixed ? shown.title : `${shown.title} ${id}`,
      draggable: shown.fixed || design.mostInputs(id) === 0 || inputsOf(sheet, id).length > 1 ? false : undefined,
      deletable: !shown.fixed,
      data: {
        ...shown,
        cost: shapeOf(id),
        problems: messages(id),
        aimed: aim?.card === id,
        idle: id === INPUT && !layout.routes.some((route) => route.source === INPUT),
        takes: design.mostInputs(id) > 0 || inputsOf(sheet, id).length > 0,
        gives: id !== OUTPUT,
      },
    };
  });

  const edges = layout.routes.map((route): ShapeFlowEdge => {
    const { source, target, bends, label } = route;
    const shape = shapeOf(source)?.shape;
    const inputs = inputsOf(sheet, target);
    const tone = sameLink(route, aim?.link) ? "aimed" : mismatched(target) ? "fault" : undefined;
    return {
      id: linkId(route),
      type: "shape",
      source,
      target,
      ariaLabel: t("network.wire", { source, target }),
      data: {
        bends,
        label,
        tone,
        shape: shape ? shapeText(shape) : "?",
        place: inputs.length > 1 ? inputs.indexOf(source) + 1 : undefined,
      },
    };
  });

  return { nodes, edges, mismatch: idsOf(sheet).find(mismatched) };
}
