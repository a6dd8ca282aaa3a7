import { Center } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconDragDrop } from "@tabler/icons-react";
import type { Connection, Edge, FinalConnectionState } from "@xyflow/react";
import { useCallback } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { CARD_HEIGHT } from "@/components/flow/Card";
import { FlowCanvas } from "@/components/flow/FlowCanvas";
import { usePaletteDrop } from "@/components/flow/usePaletteDrop";
import { type Selection, useViewState } from "@/components/flow/useViewState";
import { NODE_TYPES } from "@/features/graph/components/ComponentCard";
import { CARD_WIDTH, connect, moveNode } from "@/features/graph/edits";
import { endTypes, fits } from "@/features/graph/ports";
import type { Position, Wire } from "@/features/graph/types";
import { useDiagram } from "@/features/graph/useDiagram";
import { useEditing } from "@/features/pipelines/editing";
import { useServerText } from "@/i18n/useServerText";

interface Props {
  selection: Selection;
  onAdd: (component: string, position: Position) => void;
  onOpen: (node: string) => void;
}

function toWire({ source, sourceHandle, target, targetHandle }: Connection | Edge): Wire {
  return { source, source_port: sourceHandle ?? "", target, target_port: targetHandle ?? "" };
}

export function PipelineCanvas({ selection, onAdd, onOpen }: Props) {
  const { t } = useTranslation();
  const text = useServerText();
  const { catalogue, graph, analysis, edit, remove } = useEditing();
  const marks = useCallback(
    (id: string) => ({
      summary: analysis?.nodes[id]?.summary,
      problems: analysis?.problems.filter((problem) => problem.node === id),
    }),
    [analysis],
  );
  const { nodes, edges } = useDiagram(catalogue, graph, marks);
  const view = useViewState(nodes, edges, selection, (id, position) => edit((now) => moveNode(now, id, position)));
  const drop = usePaletteDrop((name, { x, y }) => onAdd(name, { x: x - CARD_WIDTH / 2, y: y - CARD_HEIGHT / 2 }));

  function explainRefusal({ fromHandle, toHandle }: FinalConnectionState) {
    if (!fromHandle || !toHandle || fromHandle.type === toHandle.type) return;
    const [from, to] = fromHandle.type === "source" ? [fromHandle, toHandle] : [toHandle, fromHandle];
    const wire = { source: from.nodeId, source_port: from.id ?? "", target: to.nodeId, target_port: to.id ?? "" };
    const { gives = "", takes = "" } = endTypes(catalogue, graph, wire);
    if (gives === takes) return;
    const types = { gives: text(`ports.${gives}`, gives), takes: text(`ports.${takes}`, takes) };
    notifications.show({ color: "yellow", message: t("canvas.wrongType", types) });
  }

  const ids = (elements: { id: string }[]) => elements.map((element) => element.id);
  return (
    <FlowCanvas
      {...view}
      {...drop}
      nodeTypes={NODE_TYPES}
      snapToGrid
      snapGrid={GRID}
      connectionRadius={28}
      isValidConnection={(connection) => fits(catalogue, graph, toWire(connection))}
      onConnect={(connection) => edit((now) => connect(now, toWire(connection)))}
      onConnectEnd={(_, connection) => explainRefusal(connection)}
      onDelete={(gone) => remove(ids(gone.nodes), ids(gone.edges))}
      onNodeDoubleClick={(_, node) => onOpen(node.id)}
    >
      {nodes.length === 0 && (
        <Center pos="absolute" inset={0} style={{ pointerEvents: "none" }}>
          <Empty icon={IconDragDrop} title={t("canvas.empty")} text={t("canvas.emptyText")} />
        </Center>
      )}
    </FlowCanvas>
  );
}

const GRID: [number, number] = [8, 8];
