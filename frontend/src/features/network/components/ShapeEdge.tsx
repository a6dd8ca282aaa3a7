import { BaseEdge, type Edge, type EdgeProps, type XYPosition } from "@xyflow/react";

import { pathThrough } from "@/features/network/layout";

import classes from "./network.module.css";

export type ShapeFlowEdge = Edge<
  {
    bends: XYPosition[];
    label: XYPosition;
    shape: string;
    /** Its number among the inputs of a layer that has several. */
    place?: number;
    tone?: "aimed" | "fault";
  },
  "shape"
>;

const LETTER_WIDTH = 7;

/** A wire, labelled with the shape of what it carries for one row. */
function ShapeEdge({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<ShapeFlowEdge>) {
  const { bends, label, shape, place, tone } = data!;
  const number = place ? `${place}: ` : "";
  const width = (number + shape).length * LETTER_WIDTH + 8;
  return (
    <g className={classes.wire} data-tone={tone}>
      <BaseEdge path={pathThrough([{ x: sourceX, y: sourceY }, ...bends, { x: targetX, y: targetY }])} />
      <rect x={label.x - width / 2} y={label.y - 8} width={width} height={16} rx={5} />
      <text {...label} textAnchor="middle" dominantBaseline="central">
        {number && <tspan>{number}</tspan>}
        {shape}
      </text>
    </g>
  );
}

export const EDGE_TYPES = { shape: ShapeEdge };
