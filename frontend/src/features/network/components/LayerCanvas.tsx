import { useDidUpdate } from "@mantine/hooks";
import { type FinalConnectionState, useReactFlow, type XYPosition } from "@xyflow/react";
import { useRef, useState } from "react";
import { useTranslation } from "react-i18next";

import { FlowCanvas } from "@/components/flow/FlowCanvas";
import { QuickPick } from "@/components/flow/QuickPick";
import type { CanvasView } from "@/components/flow/useCanvasView";
import { usePaletteDrop } from "@/components/flow/usePaletteDrop";
import { useViewState } from "@/components/flow/useViewState";
import { blockOf } from "@/features/network/blocks";
import { layerOf, OUTPUT } from "@/features/network/architecture";
import { linkBeyond, moveLayer } from "@/features/network/edits";
import { cardAt, centreOf, nearestLink } from "@/features/network/layout";
import type { Design } from "@/features/network/useDesign";
import type { LayerActions, Spot } from "@/features/network/useLayerActions";
import { useLayerDiagram } from "@/features/network/useLayerDiagram";
import { useWiring } from "@/features/network/useWiring";

import { DesignTools } from "./DesignTools";
import { type LayerFlowNode, NODE_TYPES } from "./LayerCard";
import { MismatchNote } from "./MismatchNote";
import { EDGE_TYPES } from "./ShapeEdge";

// A sheet with more cards than this no longer fits at a size that can be read.
const CARDS_IN_VIEW = 14;

const colourOf = (node: LayerFlowNode) => (node.data.problems.length ? "red" : node.data.look.color);

interface Props {
  design: Design;
  actions: LayerActions;
  view: CanvasView;
}

export function LayerCanvas({ design, actions, view }: Props) {
  const { t } = useTranslation();
  const { screenToFlowPosition } = useReactFlow();
  const { sheet, layout, selection, commit } = design;
  const [aim, setAim] = useState<Spot | null>(null);
  const dragging = useRef(false);
  const viewIsUsers = useRef(false);
  const wiring = useWiring(design, actions);
  const { nodes, edges, mismatch } = useLayerDiagram(design, aim);

  const wireAt = (point: XYPosition) => nearestLink(sheet, layout, point);
  function spotAt(point: XYPosition): Spot {
    const card = cardAt(layout, point);
    return card && card !== OUTPUT ? { card } : { link: wireAt(point) };
  }
  const drop = usePaletteDrop(
    (name, point) => actions.add(name, spotAt(point)),
    (point) => setAim(point && spotAt(point)),
  );

  /** A card has no place of its own: dragged, it goes to the nearest wire, and by a key, past its neighbour. */
  function onMove(id: string, corner: XYPosition) {
    const rise = layout.corners.get(id)!.y - corner.y;
    const link = dragging.current ? wireAt(centreOf(corner)) : rise && linkBeyond(sheet, id, rise > 0 ? "up" : "down");
    if (link && actions.selected.length <= 1) commit(moveLayer(sheet, id, link));
  }
  const state = useViewState(nodes, edges, selection, onMove);

  /** A wire may end anywhere on a card. */
  function onWireEnd(event: MouseEvent | TouchEvent, { fromHandle, toNode }: FinalConnectionState) {
    const { clientX: x, clientY: y } = "changedTouches" in event ? event.changedTouches[0]! : event;
    const other = toNode?.id ?? cardAt(layout, screenToFlowPosition({ x, y }));
    if (!fromHandle) return;
    const { nodeId, type } = fromHandle;
    if (other) {
      const link = type === "source" ? { source: nodeId, target: other } : { source: other, target: nodeId };
      wiring.connect(link, { x, y });
    } else if (type === "source") wiring.branch(nodeId, { x, y });
  }

  // The whole sheet stays in view as it grows, until the user chooses a view.
  useDidUpdate(() => void (viewIsUsers.current || view.fit()), [layout]);

  function noteAction(id: string) {
    const isBlock = blockOf(design.architecture, layerOf(sheet, id)) !== undefined;
    return actions.remedy(id) ?? (isBlock ? { label: t("network.open"), onClick: () => actions.open(id) } : undefined);
  }

  return (
    <FlowCanvas
      {...state}
      {...drop}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      minimap={nodes.length > CARDS_IN_VIEW && colourOf}
      connectOnClick={false}
      onMoveStart={(event) => void (viewIsUsers.current ||= event !== null)}
      onConnectEnd={onWireEnd}
      onNodeDoubleClick={(_, node) => actions.open(node.id)}
      onNodeDragStart={() => (dragging.current = true)}
      onNodeDrag={(_, node) => setAim({ link: wireAt(centreOf(node.position)) })}
      onNodeDragStop={() => {
        dragging.current = false;
        setAim(null);
      }}
      onDelete={(gone) => {
        const ids = gone.nodes.map((node) => node.id);
        // React Flow lists a deleted card's wires too, but those are joined up and not cut.
        const cut = gone.edges.filter(({ source, target }) => !ids.includes(source) && !ids.includes(target));
        actions.remove(ids, cut);
      }}
    >
      <DesignTools design={design} />
      {mismatch && !aim && (
        <MismatchNote
          layer={mismatch}
          message={design.problemsOf(mismatch)[0]!.message}
          action={noteAction(mismatch)}
        />
      )}
      {wiring.offer && <QuickPick offer={wiring.offer} onClose={wiring.close} />}
    </FlowCanvas>
  );
}
