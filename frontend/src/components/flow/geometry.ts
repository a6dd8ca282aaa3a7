import type { Rect, XYPosition } from "@xyflow/react";

export interface Box extends Rect {
  id: string;
}

export type Direction = "up" | "down" | "left" | "right";

export const GRID = 8;

const MARGIN = 24;

export const snap = (value: number): number => Math.round(value / GRID) * GRID;

export function bounds(boxes: Rect[]): Rect {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

function crowds(a: Rect, b: Rect): boolean {
  const across = a.x < b.x + b.width + MARGIN && b.x < a.x + a.width + MARGIN;
  return across && a.y < b.y + b.height + MARGIN && b.y < a.y + a.height + MARGIN;
}

/** The corner of `wanted`, moved right until it covers nothing. */
export function freeSpot(wanted: Rect, taken: Rect[]): XYPosition {
  const spot = { ...wanted, x: snap(wanted.x), y: snap(wanted.y) };
  for (let other; (other = taken.find((box) => crowds(spot, box)));)
    spot.x = snap(other.x + other.width + MARGIN + GRID);
  return { x: spot.x, y: spot.y };
}

/** The nearest box in a direction. Being off to the side counts double. */
export function neighbour(boxes: Box[], from: Box, direction: Direction): Box | undefined {
  const offsets = boxes.map((box) => {
    const x = box.x + box.width / 2 - (from.x + from.width / 2);
    const y = box.y + box.height / 2 - (from.y + from.height / 2);
    const ahead = { up: -y, down: y, left: -x, right: x }[direction];
    return { box, ahead, cost: ahead + 2 * Math.abs(direction === "up" || direction === "down" ? x : y) };
  });
  return offsets.filter(({ ahead }) => ahead > 0).sort((a, b) => a.cost - b.cost)[0]?.box;
}
