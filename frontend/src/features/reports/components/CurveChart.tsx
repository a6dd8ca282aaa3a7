import { Group, Stack, Text } from "@mantine/core";

import { valueAxes } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { Legend } from "@/components/chart/Legend";
import { PALETTES, useScheme } from "@/components/chart/palettes";
import { listTooltip, type Tip } from "@/components/chart/tooltip";
import { useFormat } from "@/lib/useFormat";

export type Point = [number, number];

interface Props {
  title: string;
  /** The figure that sums the curve up. */
  summary?: string;
  x: string;
  y: string;
  /** Both axes run from 0 to 1, unless one is named here. Shares are written as percentages. */
  plain?: "x" | "y";
  lines: { name: string; points: Point[]; dots?: boolean; step?: boolean }[];
  reference?: { name: string; points: Point[] };
  marker?: Point;
  describe: (index: number) => Tip;
}

export function CurveChart({ title, summary, x, y, plain, lines, reference, marker, describe }: Props) {
  const format = useFormat();
  const { series, text, tip } = PALETTES[useScheme()];
  const { grid, xAxis, yAxis } = valueAxes(x, y);
  const share = { min: 0, max: 1, axisLabel: { formatter: (value: number) => format.percent(value) } };
  const quiet = { silent: true, tooltip: { show: false } };
  const option: ChartOption = {
    grid: { ...grid, right: 18 },
    xAxis: { ...xAxis, ...(plain === "x" ? { min: 0, max: 1 } : share) },
    yAxis: { ...yAxis, ...(plain === "y" ? { min: 0 } : share) },
    tooltip: listTooltip(describe, "line"),
    series: [
      ...lines.map(({ points, dots = false, step }, place) => ({
        type: "line" as const,
        data: points,
        color: series[place],
        showSymbol: dots,
        symbol: "circle",
        symbolSize: 7,
        step: step ? ("start" as const) : undefined,
        clip: false,
        emphasis: { disabled: true },
        z: 3,
      })),
      {
        ...quiet,
        type: "line",
        data: reference?.points ?? [],
        symbol: "none",
        lineStyle: { type: "dashed", width: 1.5, color: text },
      },
      {
        ...quiet,
        type: "scatter",
        data: marker ? [marker] : [],
        symbolSize: 12,
        clip: false,
        itemStyle: { color: series[1], opacity: 1, borderColor: tip, borderWidth: 2 },
        z: 4,
      },
    ],
  };
  return (
    <Stack gap={4} miw={0}>
      <Group justify="space-between" gap="xs" wrap="nowrap">
        <Text fw={580} flex="none">
          {title}
        </Text>
        <Text size="xs" c="dimmed" truncate>
          {summary}
        </Text>
      </Group>
      <Chart option={option} height={230} label={[title, summary].filter(Boolean).join(": ")} />
      <Legend
        keys={[
          ...lines.map(({ name }, place) => ({ name, colour: series[place]!, mark: "line" as const })),
          ...(reference ? [{ name: reference.name, colour: text, mark: "dashes" as const }] : []),
        ]}
      />
    </Stack>
  );
}
