import { Center } from "@mantine/core";
import { useCallbackRef } from "@mantine/hooks";
import { IconDragDrop, IconListSearch, IconNote, IconPlus } from "@tabler/icons-react";
import { type Edge, type Node, useReactFlow } from "@xyflow/react";
import { type MouseEvent, useState } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { CanvasTools } from "@/components/flow/CanvasTools";
import { FlowCanvas } from "@/components/flow/FlowCanvas";
import { GRID, snap } from "@/components/flow/geometry";
import { usePaletteDrop } from "@/components/flow/usePaletteDrop";
import { useShortcuts } from "@/components/flow/useShortcuts";
import { type Selection, useViewState } from "@/components/flow/useViewState";
import { IconButton } from "@/components/IconButton";
import { componentLook } from "@/features/catalogue/componentLooks";
import { NODE_TYPES as CARDS } from "@/features/graph/components/ComponentCard";
import { move, wireId } from "@/features/graph/edits";
import { cornerAt, grow, passage, splice } from "@/features/graph/placing";
import { useEditing } from "@/features/pipelines/editing";
import type { CanvasActions } from "@/features/pipelines/useCanvasActions";
import type { Offers } from "@/features/pipelines/useOffers";
import { type PipelineNode, usePipelineDiagram } from "@/features/pipelines/usePipelineDiagram";
import { toWire, useWiring } from "@/features/pipelines/useWiring";
import { useCanEdit } from "@/lib/project";

import { NoteCard } from "./NoteCard";

const NODE_TYPES = { ...CARDS, note: NoteCard };
const SNAP: [number, number] = [GRID, GRID];

const SHORTCUTS = [
  ["build", "A", "add"],
  ["build", "W", "wire"],
  ["build", "E", "settings"],
  ["build", "F2", "label"],
  ["build", "N", "note"],
  ["navigate", "G", "find"],
  ["run", "Mod Enter", "run"],
  ["run", "Shift Enter", "upTo"],
  ["run", "P", "preview"],
] as const;

interface Props {
  selection: Selection;
  actions: CanvasActions;
  offers: Offers;
  onOpen: (node: string) => void;
}

function colorOf(node: PipelineNode): string {
  if (node.type === "note") return "yellow";
  return node.data.problems?.length ? "red" : componentLook(node.data.component, node.data.category).color;
}

export function PipelineCanvas({ selection, actions, offers, onOpen }: Props) {
  const { t } = useTranslation();
  const editable = useCanEdit();
  const { screenToFlowPosition } = useReactFlow();
  const { catalogue, graph, edit, remove } = useEditing();
  const [aimedWire, aim] = useState<string>();
  const { nodes, edges } = usePipelineDiagram(aimedWire);
  const view = useViewState(nodes, edges, selection, (id, position) =>
    edit((now) => move(now, new Map([[id, position]])), `move ${selection.ids.join()}`),
  );

  const specNamed = (name?: string) => catalogue.components.find((spec) => spec.name === name);
  const wireNamed = (id?: string) => graph.edges.find((wire) => wireId(wire) === id);
  const drop = usePaletteDrop(
    (name, point, id) => {
      const [spec, wire, { x, y }] = [specNamed(name), wireNamed(id), cornerAt(point)];
      if (!spec) return;
      actions.add(
        (now) => (wire && splice(catalogue, now, spec, wire)) ?? grow(catalogue, now, spec, { x: snap(x), y: snap(y) }),
      );
    },
    (_, name, id) => {
      const [spec, wire] = [specNamed(name), wireNamed(id)];
      aim(spec && wire && passage(catalogue, graph, spec, wire) ? id : undefined);
    },
  );

  const wires = view.edges.filter((edge) => edge.selected);
  const add = () => (wires[0] && selection.ids.length === 0 ? offers.inWire(toWire(wires[0])) : offers.next());
  function removeSelection() {
    if (document.activeElement?.closest(".nokey")) return;
    remove(
      selection.ids,
      wires.map((edge) => edge.id),
    );
    selection.set([]);
  }
  const deleting = editable && selection.ids.length + wires.length > 0 && removeSelection;
  useShortcuts({ a: editable && add, delete: deleting, backspace: deleting });

  function onDoubleClick({ target, clientX: x, clientY: y }: MouseEvent) {
    if (editable && (target as Element).matches(".react-flow__pane"))
      offers.at({ x, y }, screenToFlowPosition({ x, y }));
  }
  // React Flow hands these to every card and wire, and would draw them all again if they changed.
  const onNodeDoubleClick = useCallbackRef(
    (_: MouseEvent, node: Node) => void (node.type === "note" || onOpen(node.id)),
  );
  // Left to itself, React Flow keeps a whole selection when one of its nodes is clicked.
  const onNodeClick = useCallbackRef(({ ctrlKey, metaKey, shiftKey }: MouseEvent, node: Node) => {
    if (selection.ids.length > 1 && !(ctrlKey || metaKey || shiftKey)) selection.set([node.id]);
  });
  const onEdgeDoubleClick = useCallbackRef(({ clientX: x, clientY: y }: MouseEvent, edge: Edge) => {
    if (editable) offers.inWire(toWire(edge), { x, y });
  });

  return (
    <FlowCanvas
      {...view}
      {...drop}
      {...useWiring(offers)}
      nodeTypes={NODE_TYPES}
      minimap={colorOf}
      snapToGrid
      snapGrid={SNAP}
      deleteKeyCode={null}
      elevateNodesOnSelect={false}
      onDoubleClick={onDoubleClick}
      onNodeClick={onNodeClick}
      onNodeDoubleClick={onNodeDoubleClick}
      onEdgeDoubleClick={onEdgeDoubleClick}
    >
      <CanvasTools
        onArrange={actions.arrange}
        shortcuts={SHORTCUTS.map(([section, keys, name]) => ({ section, keys, text: t(`build.keys.${name}`) }))}
      >
        <IconButton icon={IconPlus} label={t("build.add")} onClick={add} />
        <IconButton icon={IconNote} label={t("build.keys.note")} onClick={actions.addNote} />
        <IconButton icon={IconListSearch} label={t("build.find")} onClick={offers.nodes} />
      </CanvasTools>
      {nodes.length === 0 && (
        <Center pos="absolute" inset={0} style={{ pointerEvents: "none" }}>
          <Empty icon={IconDragDrop} title={t("canvas.empty")} text={t("canvas.emptyText")} />
        </Center>
      )}
    </FlowCanvas>
  );
}
