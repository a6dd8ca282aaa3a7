import type { ChartOption } from "@/components/chart/Chart";
import { extent, linearScale, logScale, type Scale } from "@/components/chart/scales";
import type { Curve } from "@/features/tracking/api/curves";
import { withoutOutliers } from "@/features/tracking/lines";
import type { Look } from "@/features/tracking/looks";

/** One metric of one run, as a chart names and draws it. */
export interface Source extends Look {
  runId: string;
  name: string;
  label: string;
  /** How many points have been logged. */
  count: number;
}

export interface Line extends Source {
  curve: Curve;
  smoothed: (number | null)[];
}

type Series = Extract<NonNullable<ChartOption["series"]>, unknown[]>;

const FEW_POINTS = 30;
const MARKS = {
  NaN: { symbol: "diamond", symbolRotate: 0, end: 1 },
  Infinity: { symbol: "triangle", symbolRotate: 0, end: 1 },
  "-Infinity": { symbol: "triangle", symbolRotate: 180, end: 0 },
} as const;

export function valueScale(lines: Line[], { log, fit, floor }: { log: boolean; fit: boolean; floor?: number[] }) {
  const shown = (values: (number | null)[]) => values.filter((value) => value !== null).filter((v) => !log || v > 0);
  const ends = lines.flatMap(({ curve, smoothed }) =>
    fit ? (withoutOutliers(shown(smoothed)) ?? []) : shown(curve.values),
  );
  const range = extent([...ends, ...(floor ?? [])]);
  return log ? logScale(range ?? [1, 10]) : linearScale(range ?? [0, 1]);
}

/** Each line over a faint one of what was logged if it is smoothed, and a mark for each value that is not finite. */
export function seriesOf(lines: Line[], { place, ends }: Scale, smoothing: boolean): Series {
  const point = (x: number, value: number | null) => [x, value === null ? NaN : place(value)];
  return lines.flatMap(({ curve, smoothed, colour, dashed }): Series => {
    const common = { type: "line", silent: true, color: colour, emphasis: { disabled: true } } as const;
    // A point between two gaps is part of no stroke, and would not be seen without a symbol.
    const alone = (index: number) => smoothed[index - 1] == null && smoothed[index + 1] == null;
    const few = curve.x.length <= FEW_POINTS;
    return [
      {
        ...common,
        z: 2,
        showSymbol: false,
        lineStyle: { width: 1, opacity: 0.3 },
        data: smoothing ? curve.x.map((x, index) => point(x, curve.values[index]!)) : [],
      },
      {
        ...common,
        z: 3,
        showSymbol: false,
        lineStyle: { width: curve.means && !smoothing ? 1 : 1.6, type: dashed ? "dashed" : "solid" },
        data: curve.x.map((x, index) => point(x, smoothed[index]!)),
      },
      {
        ...common,
        type: "scatter",
        z: 4,
        symbolSize: curve.x.length === 1 ? 8 : 4,
        itemStyle: { opacity: 1 },
        data: curve.x.flatMap((x, index) => (few || alone(index) ? [point(x, smoothed[index]!)] : [])),
      },
      {
        ...common,
        type: "scatter",
        z: 5,
        symbolSize: 9,
        clip: false,
        itemStyle: { opacity: 1 },
        data: curve.non_finite.map(({ index, value }) => {
          const { end, ...mark } = MARKS[value];
          return { ...mark, value: [curve.x[index]!, ends[end]] };
        }),
      },
    ];
  });
}
