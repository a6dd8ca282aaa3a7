import { useDidUpdate } from "@mantine/hooks";
import { useReactFlow, type XYPosition } from "@xyflow/react";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";

import { FIT, FlowCanvas } from "@/components/flow/FlowCanvas";
import { Palette } from "@/components/flow/Palette";
import { usePaletteDrop } from "@/components/flow/usePaletteDrop";
import { type Selection, useViewState } from "@/components/flow/useViewState";
import { Workbench } from "@/components/flow/Workbench";
import { layerLook } from "@/features/catalogue/looks";
import {
  type Architecture,
  insertLayer,
  lastLink,
  type Link,
  links,
  moveLayer,
  newLayer,
  removeLayer,
} from "@/features/network/architecture";
import { centreOf, nearestLink } from "@/features/network/layout";
import { type Network, useLayerDiagram } from "@/features/network/useLayerDiagram";

import { NODE_TYPES } from "./LayerCard";
import { LayerInspector } from "./LayerInspector";
import { NetworkSummary } from "./NetworkSummary";

interface Props {
  network: Network;
  selection: Selection;
  /** The foot of the inspector. */
  footer: ReactNode;
  onChange: (architecture: Architecture) => void;
}

export function LayerEditor({ network, selection, footer, onChange }: Props) {
  const { t } = useTranslation();
  const { fitView } = useReactFlow();
  const { architecture, specs } = network;
  const [gap, setGap] = useState<Link | null>(null);
  const selected = architecture.layers.find((layer) => selection.ids.length === 1 && layer.id === selection.ids[0]);

  function add(kind: string, link: Link) {
    const layer = newLayer(architecture, kind);
    onChange(insertLayer(architecture, layer, link));
    selection.set([layer.id]);
  }

  const aim = (point: XYPosition | null) => setGap(point && nearestLink(architecture, point));
  const drop = usePaletteDrop((kind, point) => add(kind, nearestLink(architecture, point)), aim);
  const afterSelected = links(architecture).find((link) => link.source === selected?.id) ?? lastLink(architecture);

  const { nodes, edges } = useLayerDiagram(network, gap);
  const view = useViewState(nodes, edges, selection, (id, corner) =>
    onChange(moveLayer(architecture, id, nearestLink(architecture, centreOf(corner)))),
  );
  useDidUpdate(() => void fitView(FIT), [nodes.length]);

  const items = specs.map((spec) => ({ ...spec, group: t("network.layers"), look: layerLook(spec.name) }));
  return (
    <Workbench
      palette={<Palette items={items} hint={t("network.paletteHint")} onPick={(kind) => add(kind, afterSelected)} />}
      inspector={
        <>
          {selected ? (
            <LayerInspector key={selected.id} network={network} layer={selected} onChange={onChange} />
          ) : (
            <NetworkSummary network={network} />
          )}
          {footer}
        </>
      }
    >
      <FlowCanvas
        {...view}
        {...drop}
        nodeTypes={NODE_TYPES}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        onNodeDrag={(_, node) => aim(centreOf(node.position))}
        onNodeDragStop={() => aim(null)}
        onDelete={(gone) => onChange(gone.nodes.map((node) => node.id).reduce(removeLayer, architecture))}
      />
    </Workbench>
  );
}
