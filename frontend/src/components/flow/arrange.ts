import { Graph, layout } from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";

import { bounds, type Box, snap } from "./geometry";

/**
 * Top left corners for boxes, in rows from top to bottom with few crossings. The whole keeps its own top left corner,
 * so that arranging a part leaves it where it was. Links that leave the boxes are ignored.
 */
export function arrange(
  boxes: Box[],
  links: { source: string; target: string }[],
  rowGap = 56,
): Map<string, XYPosition> {
  if (boxes.length === 0) return new Map();
  // dagre keys plain objects by id, and a user's id may be "constructor".
  const keys = new Map(boxes.map((box, index) => [box.id, `n${index}`]));
  const graph = new Graph().setGraph({ nodesep: 32, edgesep: 32, ranksep: rowGap }).setDefaultEdgeLabel(() => ({}));
  for (const { id, width, height } of boxes) graph.setNode(keys.get(id)!, { width, height });
  for (const link of links) {
    const [source, target] = [keys.get(link.source), keys.get(link.target)];
    if (source && target && source !== target) graph.setEdge(source, target);
  }
  layout(graph);

  const placed = boxes.map((box) => {
    const centre = graph.node(keys.get(box.id)!) as XYPosition;
    return { ...box, x: centre.x - box.width / 2, y: centre.y - box.height / 2 };
  });
  const [was, now] = [bounds(boxes), bounds(placed)];
  return new Map(
    placed.map(({ id, x, y }) => [id, { x: snap(x - now.x) + snap(was.x), y: snap(y - now.y) + snap(was.y) }]),
  );
}
