import { Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { valueAxes } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { Legend } from "@/components/chart/Legend";
import { PALETTES, useScheme } from "@/components/chart/palettes";
import { listTooltip } from "@/components/chart/tooltip";
import { useFormat } from "@/lib/useFormat";

interface Props {
  spread: Schemas["Spread"];
  axis: string;
  label: string;
  /** A threshold, above which the bars stand out. */
  from?: number;
}

export function Histogram({ spread: { edges, counts }, axis, label, from }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const { series } = PALETTES[useScheme()];
  const { grid, xAxis, yAxis } = valueAxes(axis, t("findings.rows"));
  const middles = counts.map((_, bin) => (edges[bin]! + edges[bin + 1]!) / 2);
  const option: ChartOption = {
    grid,
    xAxis: { ...xAxis, splitLine: { show: false } },
    yAxis: { ...yAxis, scale: false, minInterval: 1 },
    tooltip: listTooltip(
      (bin) => ({
        title: `${format.measure(edges[bin])} – ${format.measure(edges[bin + 1])}`,
        rows: [{ name: t("findings.rows"), value: format.count(counts[bin]!) }],
      }),
      "line",
    ),
    series: [
      {
        type: "bar",
        barCategoryGap: "8%",
        data: middles.map((middle, bin) => ({
          value: [middle, counts[bin]!],
          itemStyle: { color: series[from !== undefined && middle > from ? 1 : 0] },
        })),
      },
    ],
  };
  return (
    <Stack gap={4}>
      <Chart option={option} height={230} label={label} />
      {from !== undefined && (
        <Legend
          keys={[
            { name: t("anomalies.normal"), colour: series[0]! },
            { name: t("anomalies.above", { threshold: format.score(from) }), colour: series[1]! },
          ]}
        />
      )}
    </Stack>
  );
}
