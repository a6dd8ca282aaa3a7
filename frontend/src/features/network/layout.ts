import { Graph, layout } from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";

import { CARD_HEIGHT } from "@/components/flow/Card";

import { idsOf, lastLink, type Link, linkId, links, OUTPUT, type Sheet } from "./architecture";

export const LAYER_WIDTH = 300;

const LABEL = { width: 84, height: 18, labelpos: "c" } as const;

/** A wire passes its `bends`, which keep it clear of cards, and shows its shape at `label`. */
export interface Route extends Link {
  bends: XYPosition[];
  label: XYPosition;
}

export interface Layout {
  corners: Map<string, XYPosition>;
  routes: Route[];
}

/** A network is always laid out from its wires, top to bottom, with the output at x = 0 so that edits move little. */
export function layOut(sheet: Sheet): Layout {
  // dagre keys plain objects by id, and a user's id may be "constructor".
  const keys = new Map(idsOf(sheet).map((id, index) => [id, `n${index}`]));
  const ends = ({ source, target }: Link) => [keys.get(source)!, keys.get(target)!] as const;
  const graph = new Graph().setGraph({ nodesep: 28, edgesep: 20, ranksep: 26 });
  for (const key of keys.values()) graph.setNode(key, { width: LAYER_WIDTH, height: CARD_HEIGHT });
  const wires = links(sheet);
  // An output that is not wired still belongs at the foot.
  const loose = wires.some((link) => link.target === OUTPUT) ? [] : [lastLink({ ...sheet, output: null })];
  for (const link of [...wires, ...loose]) graph.setEdge(...ends(link), { ...LABEL });
  layout(graph);

  const centre = (id: string) => graph.node(keys.get(id)!) as XYPosition;
  const shifted = ({ x, y }: XYPosition) => ({ x: x - centre(OUTPUT).x, y });
  const corner = ({ x, y }: XYPosition) => shifted({ x: x - LAYER_WIDTH / 2, y: y - CARD_HEIGHT / 2 });
  return {
    corners: new Map([...keys.keys()].map((id) => [id, corner(centre(id))])),
    routes: wires.map((link) => {
      const edge = graph.edge(...ends(link)) as XYPosition & { points: XYPosition[] };
      return { ...link, bends: edge.points.slice(1, -1).map(shifted), label: shifted(edge) };
    }),
  };
}

export function centreOf({ x, y }: XYPosition): XYPosition {
  return { x: x + LAYER_WIDTH / 2, y: y + CARD_HEIGHT / 2 };
}

export function cardAt({ corners }: Layout, point: XYPosition): string | undefined {
  const covers = ({ x, y }: XYPosition) =>
    point.x >= x && point.x <= x + LAYER_WIDTH && point.y >= y && point.y <= y + CARD_HEIGHT;
  return [...corners].find(([, corner]) => covers(corner))?.[0];
}

/** The wire on which something let go at `point` lands. */
export function nearestLink(sheet: Sheet, { routes }: Layout, point: XYPosition): Link {
  const distance = ({ bends }: Route) => Math.min(...bends.map(({ x, y }) => Math.hypot(x - point.x, y - point.y)));
  const [nearest] = routes.toSorted((a, b) => distance(a) - distance(b));
  return nearest ? { source: nearest.source, target: nearest.target } : lastLink(sheet);
}

/** A smooth line that leaves and meets each point vertically. */
export function pathThrough([first, ...rest]: [XYPosition, ...XYPosition[]]): string {
  const curves = rest.map(({ x, y }, index) => {
    const from = rest[index - 1] ?? first;
    const middle = (from.y + y) / 2;
    return `C${from.x},${middle} ${x},${middle} ${x},${y}`;
  });
  return [`M${first.x},${first.y}`, ...curves].join(" ");
}

export const sameLink = (a: Link, b: Link | undefined): boolean => b !== undefined && linkId(a) === linkId(b);
