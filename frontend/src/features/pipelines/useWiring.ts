import { notifications } from "@mantine/notifications";
import { type Connection, type Edge, type FinalConnectionState, useReactFlow } from "@xyflow/react";
import { useTranslation } from "react-i18next";

import { connect } from "@/features/graph/edits";
import { endTypes, feeding, fits, joining, possibleWires, titleOf, typeAt } from "@/features/graph/ports";
import type { End, Wire } from "@/features/graph/types";
import { useServerText } from "@/i18n/useServerText";

import { useEditing } from "./editing";
import type { Offers } from "./useOffers";

export function toWire({ source, sourceHandle, target, targetHandle }: Connection | Edge): Wire {
  return { source, source_port: sourceHandle ?? "", target, target_port: targetHandle ?? "" };
}

/** What becomes of a dragged wire, by where it is let go: on a port, on a card, or on the empty canvas. */
export function useWiring(offers: Offers) {
  const { t } = useTranslation();
  const text = useServerText();
  const { screenToFlowPosition } = useReactFlow();
  const { catalogue, graph, edit } = useEditing();
  const typeName = (type = "") => text(`ports.${type}`, type);
  const refuse = (message: string) => void notifications.show({ color: "yellow", message });

  function explain(wire: Wire) {
    const { gives, takes } = endTypes(catalogue, graph, wire);
    if (gives !== takes) refuse(t("canvas.wrongType", { gives: typeName(gives), takes: typeName(takes) }));
  }

  function landOn(card: string, end: End) {
    if (card === end.node || !graph.nodes.some((node) => node.id === card)) return;
    const wires = possibleWires(catalogue, graph, end).filter((wire) => wire.source === card || wire.target === card);
    const wire = wires.find((one) => !feeding(graph, one.target, one.target_port)) ?? wires[0];
    if (wire) return edit((now) => connect(now, wire));
    const names = { title: titleOf(catalogue, graph, card), type: typeName(typeAt(catalogue, graph, end)) };
    refuse(t(end.side === "source" ? "build.takesNo" : "build.givesNo", names));
  }

  function onConnectEnd(event: MouseEvent | TouchEvent, { isValid, fromHandle, toHandle }: FinalConnectionState) {
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    if (isValid || !fromHandle || !pointer) return;
    const end: End = { node: fromHandle.nodeId, port: fromHandle.id ?? "", side: fromHandle.type };
    if (toHandle && toHandle.type !== end.side) return explain(joining(end, toHandle.nodeId, toHandle.id ?? ""));
    const at = { x: pointer.clientX, y: pointer.clientY };
    const under = document.elementFromPoint(at.x, at.y);
    const card = toHandle?.nodeId ?? under?.closest(".react-flow__node")?.getAttribute("data-id");
    if (card) landOn(card, end);
    else if (under?.closest(".react-flow__pane")) offers.forEnd(end, at, screenToFlowPosition(at));
  }

  return {
    connectionRadius: 28,
    isValidConnection: (connection: Connection | Edge) => fits(catalogue, graph, toWire(connection)),
    onConnect: (connection: Connection) => edit((now) => connect(now, toWire(connection))),
    onConnectEnd,
  };
}
