import { useWindowEvent } from "@mantine/hooks";
import { useReactFlow, type XYPosition } from "@xyflow/react";
import { useRef } from "react";

import { FIT } from "./FlowCanvas";
import { bounds, type Box, type Direction, neighbour } from "./geometry";
import { useShortcuts } from "./useShortcuts";
import type { Selection } from "./useViewState";

const PATIENCE_FRAMES = 30;
const BORDER = 24;

const frame = () => document.querySelector("[data-workbench-canvas] .react-flow");
const cardOf = (id: string) => frame()?.querySelector<HTMLElement>(`.react-flow__node[data-id="${CSS.escape(id)}"]`);

export type CanvasView = ReturnType<typeof useCanvasView>;

/**
 * Where things are on a workbench's canvas, and ways to bring them into view. It also binds the keys that only select
 * and look: all, none, the neighbour in a direction, and fitting the view. Call it once for a canvas.
 */
export function useCanvasView(selection: Selection) {
  const flow = useReactFlow();
  const pointer = useRef<XYPosition | null>(null);
  useWindowEvent("pointermove", ({ target, clientX: x, clientY: y }) => {
    // What a tool's button adds would otherwise lie hidden under that button.
    const onCanvas = target instanceof Element && frame()?.contains(target) && !target.closest(".react-flow__panel");
    pointer.current = onCanvas ? { x, y } : null;
  });

  function boxes(): Box[] {
    return flow
      .getNodes()
      .filter((node) => node.selectable !== false)
      .map(({ id, position, measured }) => ({
        id,
        ...position,
        width: measured?.width ?? 0,
        height: measured?.height ?? 0,
      }));
  }

  /** The middle of the canvas, on the screen. */
  function middle(): XYPosition {
    const { x = 0, y = 0, width = 0, height = 0 } = frame()?.getBoundingClientRect() ?? {};
    return { x: x + width / 2, y: y + height / 2 };
  }

  /** Pans no further than it takes to show these cards. */
  function reveal(cards: HTMLElement[]) {
    const view = frame()?.getBoundingClientRect();
    if (!view) return;
    const box = bounds(cards.map((card) => card.getBoundingClientRect()));
    const shift = (start: number, length: number, low: number, high: number) =>
      start >= low && start + length <= high
        ? 0
        : Math.max(low + BORDER - start, Math.min(0, high - BORDER - start - length));
    const { x, y, zoom } = flow.getViewport();
    const [dx, dy] = [shift(box.x, box.width, view.left, view.right), shift(box.y, box.height, view.top, view.bottom)];
    if (dx || dy) void flow.setViewport({ x: x + dx, y: y + dy, zoom });
  }

  /** Selects nodes, shows them, and gives the first the keyboard. A new node can take it only once it is drawn. */
  function show(ids: string[], { focus = true } = {}) {
    selection.set(ids);
    const holder = document.activeElement;
    let frames = 0;
    const attempt = () => {
      const cards = ids.flatMap((id) => cardOf(id) ?? []).filter((card) => card.style.visibility !== "hidden");
      if (cards.length < ids.length && frames++ < PATIENCE_FRAMES) return void requestAnimationFrame(attempt);
      if (cards.length) reveal(cards);
      const idle = document.activeElement === holder || document.activeElement === document.body;
      if (focus && idle) cards[0]?.focus({ preventScroll: true });
    };
    requestAnimationFrame(attempt);
  }

  function step(direction: Direction) {
    const all = boxes();
    const from = all.find((box) => box.id === selection.ids.at(-1));
    const next = from ? neighbour(all, from, direction) : all.toSorted((a, b) => a.y - b.y || a.x - b.x)[0];
    if (next) show([next.id]);
  }

  /** Waits two frames, so that an edit made just before is in the picture. */
  const fit = () => void requestAnimationFrame(() => requestAnimationFrame(() => void flow.fitView(FIT)));

  useShortcuts({
    "mod+a": () => show(boxes().map((box) => box.id)),
    "alt+arrowup": () => step("up"),
    "alt+arrowdown": () => step("down"),
    "alt+arrowleft": () => step("left"),
    "alt+arrowright": () => step("right"),
    escape: selection.ids.length > 0 && (() => selection.set([])),
    f: fit,
    "+": () => void flow.zoomIn(),
    "=": () => void flow.zoomIn(),
    "-": () => void flow.zoomOut(),
  });

  return {
    boxes,
    show,
    fit,
    middle,
    /** Where something pasted belongs, in the canvas's coordinates: under the pointer, or else in the middle. */
    aim: () => flow.screenToFlowPosition(pointer.current ?? middle()),
    /** The foot of a card, on the screen. */
    below(id: string): XYPosition {
      const card = cardOf(id)?.getBoundingClientRect();
      return card ? { x: card.x + card.width / 2, y: card.bottom + 12 } : middle();
    },
  };
}
