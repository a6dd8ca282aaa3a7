import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Palette, type PaletteItem } from "@/components/flow/Palette";
import { useCanvasView } from "@/components/flow/useCanvasView";
import { useClipboard } from "@/components/flow/useClipboard";
import { useShortcuts } from "@/components/flow/useShortcuts";
import { Workbench } from "@/components/flow/Workbench";
import { BLOCK, layerOf, OUTPUT } from "@/features/network/architecture";
import { layerLook } from "@/features/network/looks";
import { type Controls, type Design, type Network, useDesign } from "@/features/network/useDesign";
import { reuseName, useLayerActions } from "@/features/network/useLayerActions";
import { useCanEdit } from "@/lib/project";

import { LayerCanvas } from "./LayerCanvas";
import { LayerInspector } from "./LayerInspector";
import { NetworkSummary } from "./NetworkSummary";
import { OutputInspector, SelectionInspector } from "./OtherInspectors";

interface Props extends Controls {
  network: Network;
  /** The foot of the inspector. */
  footer: ReactNode;
}

/** A block reads no columns, and cannot hold itself. */
function usePaletteItems({ specs, architecture, entered, specNamed }: Design): PaletteItem[] {
  const { t } = useTranslation();
  const layers = specs
    .filter((spec) => spec.max_inputs > 0 || entered.length === 0)
    .map((spec) => ({
      ...spec,
      group: t(`network.groups.${spec.group}`),
      keywords: [spec.name, spec.group, ...spec.modules].join(" "),
      look: layerLook(spec),
    }));
  const blocks = architecture.blocks
    .filter((block) => !entered.includes(block))
    .map(({ name }) => ({
      name: reuseName(name),
      title: name,
      description: t("network.reuse"),
      group: t("network.groups.Blocks"),
      look: layerLook(specNamed(BLOCK)),
    }));
  return [...layers, ...blocks];
}

export function LayerEditor({ network, footer, ...controls }: Props) {
  const { t } = useTranslation();
  const editable = useCanEdit();
  const design = useDesign(network, controls);
  const { selection, sheet, path } = design;
  const view = useCanvasView(selection);
  const actions = useLayerActions(design, view);
  const only = selection.ids.length === 1 ? selection.ids[0] : undefined;
  const layer = layerOf(sheet, only);

  const cut = () => actions.remove(actions.selected);
  useClipboard({ copy: actions.copy, ...(editable && { cut, paste: actions.paste }) });
  useShortcuts({
    "mod+d": editable && actions.duplicate,
    "mod+g": editable && (() => actions.group()),
    o: () => actions.open(only),
    u: path.length > 0 && (() => design.onOpen(path.slice(0, -1))),
  });

  function inspector() {
    if (layer) return <LayerInspector key={layer.id} design={design} actions={actions} layer={layer} />;
    if (only === OUTPUT) return <OutputInspector design={design} actions={actions} />;
    if (actions.selected.length > 0 && editable) return <SelectionInspector actions={actions} />;
    return <NetworkSummary design={design} onPick={(id) => view.show([id])} />;
  }

  return (
    <Workbench
      palette={<Palette items={usePaletteItems(design)} hint={t("network.paletteHint")} onPick={actions.add} />}
      inspector={
        <>
          {inspector()}
          {footer}
        </>
      }
    >
      <LayerCanvas design={design} actions={actions} view={view} />
    </Workbench>
  );
}
