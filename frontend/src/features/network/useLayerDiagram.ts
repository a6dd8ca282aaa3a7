import { IconLogin2, IconLogout } from "@tabler/icons-react";
import { type Edge, MarkerType } from "@xyflow/react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { layerLook } from "@/features/catalogue/looks";
import { valueOf } from "@/features/catalogue/params";
import type { LayerSpec, Problem } from "@/features/catalogue/types";
import { plainText } from "@/lib/format";

import { type Architecture, INPUT, type Link, links, OUTPUT } from "./architecture";
import type { LayerFlowNode } from "./components/LayerCard";
import { layOut } from "./layout";

export interface Network {
  specs: LayerSpec[];
  architecture: Architecture;
  shapes: Schemas["LayerShape"][];
  problems: Problem[];
}

const ACCENT = "var(--mantine-primary-color-filled)";

/** A network in React Flow's terms. `gap` is where a layer being dragged would land. */
export function useLayerDiagram({ specs, architecture, shapes, problems }: Network, gap: Link | null) {
  const { t } = useTranslation();

  const nodes = useMemo(() => {
    const corners = layOut(architecture);
    const card = (id: string, data: Omit<LayerFlowNode["data"], "problems">): LayerFlowNode => ({
      id,
      type: "layer",
      position: corners.get(id)!,
      ariaLabel: data.title,
      draggable: data.fixed ? false : undefined,
      selectable: !data.fixed,
      deletable: !data.fixed,
      data: {
        ...data,
        shape: shapes.find((shape) => shape.id === id),
        problems: problems.filter((problem) => problem.layer === id).map((problem) => problem.message),
      },
    });
    const end = (id: typeof INPUT | typeof OUTPUT, icon: typeof IconLogin2) =>
      card(id, {
        look: { icon, color: "gray" },
        title: t(`network.${id}`),
        subtitle: t(`network.${id}Text`),
        fixed: true,
      });
    const layers = architecture.layers.map(({ id, layer, params }) => {
      const spec = specs.find((other) => other.name === layer);
      const settings = (spec?.params ?? []).map((param) => `${param.title}: ${plainText(valueOf(params, param))}`);
      return card(id, {
        look: layerLook(layer),
        title: spec?.title ?? layer,
        subtitle: settings.join(" · "),
        fixed: false,
      });
    });
    return [end(INPUT, IconLogin2), ...layers, end(OUTPUT, IconLogout)];
  }, [specs, architecture, shapes, problems, t]);

  const edges = useMemo(
    () =>
      links(architecture).map(({ source, target }): Edge => {
        const chosen = gap?.source === source && gap.target === target;
        return {
          id: `${source}:${target}`,
          source,
          target,
          selectable: false,
          deletable: false,
          focusable: false,
          style: chosen ? { stroke: ACCENT, strokeWidth: 4 } : undefined,
          markerEnd: chosen ? undefined : { type: MarkerType.Arrow, color: "var(--wire)" },
        };
      }),
    [architecture, gap],
  );

  return { nodes, edges };
}
