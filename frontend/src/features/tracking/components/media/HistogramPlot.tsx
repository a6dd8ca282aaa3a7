import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { ChartOption } from "@/components/chart/Chart";
import { blend, PALETTES, useScheme } from "@/components/chart/palettes";
import { Probed, type Reading } from "@/components/chart/Probed";
import { extent, linearScale, nearest, spanScale, tickLabels } from "@/components/chart/scales";
import type { Histogram } from "@/features/tracking/api/media";
import { columnEdges, quantile, rebinned } from "@/features/tracking/histograms";
import { useFormat } from "@/lib/useFormat";

const ROWS = 48;
const QUANTILES = { max: 1, p95: 0.95, median: 0.5, p5: 0.05, min: 0 };
const LINES = [0.05, 0.5, 0.95];

interface Props {
  name: string;
  histograms: Histogram[];
  height: number;
}

/** A column for each step, darker where more of the values lie, under lines for the median and the middle 90%. */
export function HistogramPlot({ name, histograms, height }: Props) {
  const { t, i18n } = useTranslation();
  const format = useFormat();
  const palette = PALETTES[useScheme()];
  const colour = palette.series[name.startsWith("gradients/") ? 1 : 0]!;
  const steps = histograms.map(({ step }) => step);

  const drawn = useMemo(() => {
    const edges = columnEdges(histograms.map(({ step }) => step));
    const across = spanScale([edges[0]!, edges.at(-1)!], "steps");
    const up = linearScale(extent(histograms.flatMap((each) => [quantile(each, 0), quantile(each, 1)])) ?? [0, 1]);
    const rowEdge = (row: number) => up.ends[0] + (row / ROWS) * (up.ends[1] - up.ends[0]);
    const cells = histograms.flatMap((histogram, column) => {
      const shares = rebinned(histogram, up.ends, ROWS);
      const most = Math.max(...shares);
      // The root, and a floor, keep thin tails in sight.
      const fill = (share: number) => blend(colour, palette.tip, 0.08 + 0.85 * Math.sqrt(share / most));
      return shares.flatMap((share, row) => (share > 0 ? [{ column, row, fill: fill(share) }] : []));
    });
    const series: ChartOption["series"] = [
      {
        type: "custom",
        silent: true,
        progressive: 0,
        data: cells.map(({ column, row }) => [edges[column]!, rowEdge(row)]),
        renderItem: ({ dataIndex }, chart) => {
          const { column, row, fill } = cells[dataIndex]!;
          const [x = 0, y = 0] = chart.coord([edges[column]!, rowEdge(row + 1)]).map(Math.round);
          const [right = 0, bottom = 0] = chart.coord([edges[column + 1]!, rowEdge(row)]).map(Math.round);
          return { type: "rect", shape: { x, y, width: right - x, height: bottom - y }, style: { fill } };
        },
      },
      ...LINES.map((share) => ({
        type: "line" as const,
        silent: true,
        showSymbol: false,
        lineStyle: { color: palette.ink, width: 1, opacity: share === 0.5 ? 0.8 : 0.35 },
        data: histograms.map((each) => [each.step, quantile(each, share)]),
      })),
    ];
    const axis = (scale: typeof up) => ({ scale, labels: tickLabels(scale.ticks, i18n.language) });
    return { x: axis(across), y: axis(up), series };
  }, [histograms, colour, palette, i18n.language]);

  function read(target: number): Reading | null {
    const histogram = histograms[nearest(steps, target)];
    if (!histogram) return null;
    const rows = (Object.keys(QUANTILES) as (keyof typeof QUANTILES)[]).map((key) => ({
      name: t(`tracking.quantiles.${key}`),
      value: format.measure(quantile(histogram, QUANTILES[key])),
    }));
    return { x: histogram.step, title: t("tracking.atStep", { step: histogram.step }), rows };
  }

  function detail(step: number) {
    const histogram = histograms[nearest(steps, step)]!;
    const shares = rebinned(histogram, linearScale([quantile(histogram, 0), quantile(histogram, 1)]).ends, ROWS);
    const most = Math.max(...shares);
    return (
      <svg
        viewBox={`0 0 ${ROWS} 1`}
        preserveAspectRatio="none"
        width={170}
        height={44}
        display="block"
        style={{ marginTop: 6 }}
        aria-hidden
      >
        {shares.map((share, index) => (
          <rect key={index} x={index} y={1 - share / most || 0} width={0.85} height={share / most || 0} fill={colour} />
        ))}
      </svg>
    );
  }

  return <Probed {...{ ...drawn, height, read, detail }} label={t("tracking.chartOf", { name })} />;
}
