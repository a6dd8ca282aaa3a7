import { Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { SNUG } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { type Key, Legend } from "@/components/chart/Legend";
import { blend, PALETTES, useScheme } from "@/components/chart/palettes";
import { listTooltip } from "@/components/chart/tooltip";
import { Section } from "@/components/Section";
import type { Figures } from "@/features/monitoring/api/traffic";
import type { ShownVersion } from "@/features/monitoring/useVersions";

/** One line for each version. A chart's only line needs no name. */
export interface Line {
  name?: string;
  value: (point: Figures) => number | null;
  look?: "dashed" | "faint";
}

interface Props {
  title: string;
  description: string;
  times: string[];
  versions: ShownVersion[];
  lines: Line[];
  write: (value: number) => string;
  /** The axis reaches at least this far, so that a line of zeros lies on a sensible scale. */
  atLeast?: number;
}

export function TrafficChart({ title, description, times, versions, lines, write, atLeast = 0 }: Props) {
  const { i18n } = useTranslation();
  const palette = PALETTES[useScheme()];
  const starts = times.map((time) => Date.parse(time));
  const dates = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(i18n.language, options);
  const [day, clock] = [dates({ day: "numeric", month: "short" }), dates({ timeStyle: "short" })];
  const moment = dates({ dateStyle: "medium", timeStyle: "medium" });
  const shade = (colour: string, { look }: Line) => (look === "faint" ? blend(colour, palette.tip, 0.45) : colour);
  const drawn = versions.flatMap((version) =>
    lines.map((line) => ({
      name: [version.name, line.name].filter(Boolean).join(" · "),
      colour: shade(version.colour, line),
      dashed: line.look === "dashed",
      values: version.points.map(line.value),
    })),
  );

  function describe(index: number) {
    const rows = drawn.flatMap(({ name, colour, values }) => {
      const value = values[index];
      return value == null ? [] : [{ name, colour, value: write(value) }];
    });
    return { title: moment.format(starts[index]), rows };
  }

  const highest = Math.max(...drawn.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const option: ChartOption = {
    grid: SNUG,
    tooltip: listTooltip(describe, "line"),
    xAxis: {
      type: "time",
      min: starts[0],
      max: starts.at(-1),
      minInterval: 60_000,
      splitNumber: 3,
      splitLine: { show: false },
      axisLabel: { formatter: (time) => (new Date(time).setHours(0, 0, 0, 0) === time ? day : clock).format(time) },
    },
    yAxis: {
      type: "value",
      splitNumber: 4,
      max: highest < atLeast ? atLeast : undefined,
      axisLabel: { formatter: write },
    },
    series: drawn.map(({ colour, dashed, values }) => ({
      type: "line",
      color: colour,
      symbol: "circle",
      showAllSymbol: true,
      lineStyle: { width: 1.6, type: dashed ? "dashed" : "solid" },
      // A point with no neighbour would not be seen as a line.
      data: values.map((value, index) => ({
        value: [starts[index]!, value ?? "-"],
        symbolSize: values[index - 1] == null && values[index + 1] == null ? 5 : 0,
      })),
    })),
  };
  const keys: Key[] = versions.map(({ name, colour }) => ({ name, colour }));
  for (const line of lines) {
    const mark = line.look === "dashed" ? "dashes" : "line";
    if (line.name) keys.push({ name: line.name, colour: shade(palette.ink, line), mark });
  }
  return (
    <Section title={title} description={description}>
      <Stack gap="xs">
        <Chart option={option} label={title} height={180} />
        <Legend keys={keys} />
      </Stack>
    </Section>
  );
}
