import type { XYPosition } from "@xyflow/react";

import { CARD_HEIGHT } from "@/components/flow/Card";

import { type Architecture, INPUT, lastLink, type Link, links, OUTPUT } from "./architecture";

export const LAYER_WIDTH = 340;

const ROW_PITCH = CARD_HEIGHT + 30;
const COLUMN_PITCH = LAYER_WIDTH + 32;

/** Each card's top left corner: a layer sits one row under its deepest input, and the output under them all. */
export function layOut({ layers }: Architecture): Map<string, XYPosition> {
  const inputs = new Map(layers.map((layer) => [layer.id, layer.inputs]));
  const rows = new Map([[INPUT, 0]]);
  function rowOf(id: string): number {
    if (!rows.has(id)) {
      // The provisional row ends the descent if a draft holds a cycle.
      rows.set(id, 0);
      rows.set(id, 1 + Math.max(0, ...(inputs.get(id) ?? []).filter((name) => inputs.has(name)).map(rowOf)));
    }
    return rows.get(id)!;
  }
  rows.set(OUTPUT, 1 + Math.max(0, ...layers.map((layer) => rowOf(layer.id))));

  const filled: number[] = [];
  return new Map(
    [...rows].map(([id, row]) => {
      const column = filled[row] ?? 0;
      filled[row] = column + 1;
      return [id, { x: column * COLUMN_PITCH, y: row * ROW_PITCH }];
    }),
  );
}

export function centreOf({ x, y }: XYPosition): XYPosition {
  return { x: x + LAYER_WIDTH / 2, y: y + CARD_HEIGHT / 2 };
}

/** The gap in which something let go at `point` lands. */
export function nearestLink(architecture: Architecture, point: XYPosition): Link {
  const corners = layOut(architecture);
  function distance({ source, target }: Link): number {
    const [from, to] = [corners.get(source), corners.get(target)];
    if (!from || !to) return Number.MAX_VALUE;
    const middle = centreOf({ x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 });
    return Math.hypot(middle.x - point.x, middle.y - point.y);
  }
  return [...links(architecture), lastLink(architecture)].reduce((a, b) => (distance(b) < distance(a) ? b : a));
}
