import { Stack } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { SNUG } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { Legend } from "@/components/chart/Legend";
import { PALETTES, useScheme } from "@/components/chart/palettes";
import { listTooltip } from "@/components/chart/tooltip";
import type { Sweep, Trial } from "@/features/sweeps/api/sweeps";
import { short, wantsLog } from "@/features/sweeps/axes";
import { bestSoFar } from "@/features/sweeps/ranking";
import { valueText } from "@/features/sweeps/rows";
import { useFormat } from "@/lib/useFormat";

/** Each trial's objective in order, under the best so far. */
export function History({ sweep, trials }: { sweep: Sweep; trials: Trial[] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { series, text } = PALETTES[useScheme()];
  const [, best = "", good = ""] = series;
  const { objective, space } = sweep;

  const option = useMemo((): ChartOption => {
    const valuesOf = (wanted: string) => trials.map(({ state, value }) => (state === wanted ? value : null));
    const [succeeded, pruned] = [valuesOf("succeeded"), valuesOf("pruned")];
    const log = wantsLog([...succeeded, ...pruned].flatMap((value) => value ?? []));
    return {
      grid: SNUG,
      xAxis: { type: "category", data: trials.map(({ number }) => number) },
      yAxis: { type: log ? "log" : "value", scale: true, axisLabel: { formatter: (value: number) => short(value, 6) } },
      tooltip: listTooltip((index) => {
        const { number, value, params } = trials[index]!;
        const rows = space.map(({ name }) => ({ name, value: valueText(params[name]) }));
        return {
          title: t("sweeps.trialNumber", { number }),
          rows: [{ name: objective.metric, value: format.measure(value), colour: good }, ...rows],
        };
      }, "line"),
      series: [
        { type: "line", step: "end", showSymbol: false, color: best, data: bestSoFar(trials, objective.goal) },
        { type: "scatter", symbolSize: 8, z: 3, color: good, data: succeeded },
        { type: "scatter", symbolSize: 6, color: text, itemStyle: { opacity: 0.55 }, data: pruned },
      ] as ChartOption["series"],
    };
  }, [trials, objective, space, good, best, text, format, t]);

  return (
    <Stack gap={6}>
      <Chart option={option} height={216} label={t("sweeps.historyLabel", { metric: objective.metric })} />
      <Legend
        keys={[
          { name: t("sweeps.history"), colour: best, mark: "line" },
          { name: t("states.succeeded"), colour: good },
          ...(trials.some(({ state, value }) => state === "pruned" && value !== null)
            ? [{ name: t("sweeps.whenPruned"), colour: text }]
            : []),
        ]}
      />
    </Stack>
  );
}
