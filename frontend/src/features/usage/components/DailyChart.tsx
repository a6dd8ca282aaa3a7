import { Stack } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { SNUG } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { Legend } from "@/components/chart/Legend";
import { listTooltip } from "@/components/chart/tooltip";
import { useAmounts } from "@/features/resources/useAmounts";
import type { Report } from "@/features/usage/api/usage";
import { sum } from "@/features/usage/series";
import { useTeamColour } from "@/lib/teamColours";

export const MEASURES = ["gpu_hours", "cpu_hours", "memory_gb_hours"] as const;

export type Measure = (typeof MEASURES)[number];

const MOST_IN_A_TIP = 10;

export function DailyChart({ report, measure }: { report: Report; measure: Measure }) {
  const { t } = useTranslation();
  const { day, hours, rough } = useAmounts();
  const colourOf = useTeamColour();
  const teams = useMemo(() => report.daily.filter((team) => sum(team[measure]) > 0), [report, measure]);

  const option = useMemo((): ChartOption => {
    const describe = (index: number) => ({
      title: day(report.days[index]!),
      rows: [
        ...teams
          .filter((team) => team[measure][index])
          .slice(0, MOST_IN_A_TIP)
          .map((team) => ({ name: team.name, value: hours(team[measure][index]!), colour: colourOf(team.id) })),
        { name: t("usage.total"), value: hours(sum(teams.map((team) => team[measure][index]!))) },
      ],
    });
    return {
      grid: SNUG,
      tooltip: listTooltip(describe, "shadow"),
      xAxis: { type: "category", data: report.days, splitLine: { show: false }, axisLabel: { formatter: day } },
      yAxis: { type: "value", splitNumber: 4, axisLabel: { formatter: rough } },
      series: teams.map((team) => ({
        type: "bar",
        stack: "held",
        barMaxWidth: 36,
        color: colourOf(team.id),
        emphasis: { disabled: true },
        data: team[measure],
      })),
    };
  }, [report, teams, measure, colourOf, day, hours, rough, t]);

  return (
    <Stack gap="xs">
      <Chart option={option} label={t("usage.daily", { unit: t(`usage.measures.${measure}`) })} height={200} />
      <Legend keys={teams.map((team) => ({ name: team.name, colour: colourOf(team.id) }))} />
    </Stack>
  );
}
