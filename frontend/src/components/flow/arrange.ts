import { Graph, layout } from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";

import { bounds, type Box, snap } from "./geometry";

export interface Link {
  source: string;
  target: string;
  /** Which of its source's outputs it leaves by and which of its target's inputs it enters by, from the left. */
  ports?: [number, number];
}

/** dagre knows nothing of ports. This is positive if most links that share a box are in the order of their ports. */
function agreement(links: Link[], xOf: (id: string) => number): number {
  let sum = 0;
  for (const a of links) {
    for (const b of links) {
      if (!a.ports || !b.ports) continue;
      if (a.source === b.source) sum += Math.sign((a.ports[0] - b.ports[0]) * (xOf(a.target) - xOf(b.target)));
      if (a.target === b.target) sum += Math.sign((a.ports[1] - b.ports[1]) * (xOf(a.source) - xOf(b.source)));
    }
  }
  return sum;
}

/**
 * Top left corners for boxes, in rows from top to bottom with few crossings. The whole keeps its own top left corner,
 * so that arranging a part leaves it where it was. Links that leave the boxes are ignored.
 */
export function arrange(boxes: Box[], links: Link[], rowGap = 56): Map<string, XYPosition> {
  if (boxes.length === 0) return new Map();
  // dagre keys plain objects by id, and a user's id may be "constructor".
  const keys = new Map(boxes.map((box, index) => [box.id, `n${index}`]));
  const graph = new Graph().setGraph({ nodesep: 32, edgesep: 32, ranksep: rowGap }).setDefaultEdgeLabel(() => ({}));
  for (const { id, width, height } of boxes) graph.setNode(keys.get(id)!, { width, height });
  const inner = links.filter(({ source, target }) => source !== target && keys.has(source) && keys.has(target));
  for (const { source, target } of inner) graph.setEdge(keys.get(source)!, keys.get(target)!);
  layout(graph);

  const centre = (id: string) => graph.node(keys.get(id)!) as XYPosition;
  const mirror = agreement(inner, (id) => centre(id).x) < 0 ? -1 : 1;
  const placed = boxes.map((box) => {
    const { x, y } = centre(box.id);
    return { ...box, x: mirror * x - box.width / 2, y: y - box.height / 2 };
  });
  const [was, now] = [bounds(boxes), bounds(placed)];
  return new Map(
    placed.map(({ id, x, y }) => [id, { x: snap(x - now.x) + snap(was.x), y: snap(y - now.y) + snap(was.y) }]),
  );
}
