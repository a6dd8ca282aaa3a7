import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { SNUG } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { type Key, Legend } from "@/components/chart/Legend";
import { blend, PALETTES, useScheme } from "@/components/chart/palettes";
import { listTooltip } from "@/components/chart/tooltip";
import { useAmounts } from "@/features/resources/useAmounts";
import { gaps, stacked, steps } from "@/features/usage/series";
import { useTeamColour } from "@/lib/teamColours";

const DAY = 86_400_000;
const MOST_IN_A_TIP = 10;

export function HistoryChart({ series, unit }: { series: Schemas["HistoryOut"]; unit: string }) {
  const { t, i18n } = useTranslation();
  const { rough } = useAmounts();
  const colourOf = useTeamColour();
  const palette = PALETTES[useScheme()];

  const { option, keys } = useMemo(() => {
    // A young site's chart starts with its first sample, not with a week of nothing.
    const first = series.observed.indexOf(true);
    const starts = series.times.slice(first).map((time) => Date.parse(time));
    const length = series.step * 1000;
    // The interval that has just begun may only be waiting for its first sample.
    const unobserved = gaps(starts, length, series.observed.slice(first)).filter(([from]) => from !== starts.at(-1));
    const line = (values: (number | null)[]) =>
      ({ type: "line", showSymbol: false, symbol: "none", data: steps(starts, length, values.slice(first)) }) as const;
    const dates = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(i18n.language, options);
    const [day, clock] = [dates({ day: "numeric", month: "short" }), dates({ timeStyle: "short" })];
    const moment = dates(
      length < DAY ? { dateStyle: "medium", timeStyle: "short" } : { dateStyle: "medium", timeZone: "UTC" },
    );

    function describe(point: number) {
      const index = first + Math.floor(point / 2);
      const row = (name: string, value: number | null | undefined, colour?: string) => ({
        name,
        colour,
        value: value == null ? t("resources.noReading") : rough(value),
      });
      const title = `${moment.format(new Date(series.times[index] ?? 0))} · ${unit}`;
      if (!series.observed[index]) return { title, rows: [{ name: t("allocation.gap"), value: "" }] };
      const holding = series.teams.filter((team) => team.allocated[index]);
      holding.sort((a, b) => b.allocated[index]! - a.allocated[index]!);
      return {
        title,
        rows: [
          ...holding.slice(0, MOST_IN_A_TIP).map((team) => row(team.name, team.allocated[index], colourOf(team.id))),
          row(t("allocation.used"), series.used[index], palette.ink),
          ...(series.capacity ? [row(t("allocation.capacity"), series.capacity[index])] : []),
        ],
      };
    }

    // ECharts' own stacks show slivers between small steps. So each team is an opaque area over those above it.
    const tops = stacked(series.teams.map((team) => team.allocated));
    const areas = series.teams.map((team, index) => ({
      ...line(tops[index]!),
      silent: true,
      color: blend(colourOf(team.id), palette.tip, 0.66),
      lineStyle: { width: 0 },
      areaStyle: { opacity: 1 },
      emphasis: { disabled: true },
    }));

    const option: ChartOption = {
      grid: SNUG,
      tooltip: listTooltip(describe, "line"),
      xAxis: {
        type: "time",
        min: starts[0],
        max: Date.parse(series.until),
        minInterval: Math.min(length, 60_000),
        splitLine: { show: false },
        axisLabel: { formatter: (time) => (new Date(time).setHours(0, 0, 0, 0) === time ? day : clock).format(time) },
      },
      yAxis: { type: "value", splitNumber: 4, axisLabel: { formatter: rough } },
      series: [
        ...areas.reverse(),
        { ...line(series.capacity ?? []), color: palette.text, lineStyle: { width: 1.2, type: "dashed" } },
        {
          ...line(series.used),
          color: palette.ink,
          lineStyle: { width: starts.length > 400 ? 0.9 : 1.4 },
          markArea: {
            silent: true,
            itemStyle: { color: palette.line, opacity: 0.8 },
            data: unobserved.map(([from, to]) => [{ xAxis: from }, { xAxis: to }]),
          },
        },
      ],
    };
    const keys: Key[] = series.teams.map((team) => ({ name: team.name, colour: colourOf(team.id) }));
    keys.push({ name: t("allocation.used"), colour: palette.ink, mark: "line" });
    if (series.capacity) keys.push({ name: t("allocation.capacity"), colour: palette.text, mark: "dashes" });
    if (unobserved.length > 0) keys.push({ name: t("allocation.gap"), colour: palette.line });
    return { option, keys };
  }, [series, unit, colourOf, palette, rough, t, i18n.language]);

  return (
    <>
      <Chart option={option} label={t("allocation.chart", { unit })} height={220} />
      <Legend keys={keys} />
    </>
  );
}
