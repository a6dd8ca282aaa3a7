import { Stack } from "@mantine/core";
import { IconCpu } from "@tabler/icons-react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { Legend } from "@/components/chart/Legend";
import { Empty } from "@/components/Empty";
import type { Placed } from "@/features/tracking/chosen";
import { CardGrid } from "@/features/tracking/components/ChartCard";
import { useLooks } from "@/features/tracking/looks";
import { isSystem, metricNames, own, systemMetric } from "@/features/tracking/metrics";
import { useFormat } from "@/lib/useFormat";

import { CurveCard } from "./CurveCard";
import type { Source } from "./drawing";

/** What the node measures, and the values that each axis always reaches. */
const FLOORS = { cpu_cores: [0, 1], memory_mb: [0], gpu_utilisation: [0, 1], gpu_memory_mb: [0] };
const KNOWN = Object.keys(FLOORS) as (keyof typeof FLOORS)[];

/** CPU, memory and GPU use, with a line for each worker of each run. */
export function SystemCharts({ runs }: { runs: Placed[] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const lookAt = useLooks();
  const charts = useMemo(() => {
    const byMeasure = new Map<string, Source[]>(KNOWN.map((measure) => [measure, []]));
    for (const run of runs) {
      for (const name of metricNames([run]).filter(isSystem)) {
        const { measure, worker } = systemMetric(name);
        const part = worker === null ? "" : t("tracking.worker", { number: worker });
        const label = runs.length > 1 || !part ? [run.label, part].filter(Boolean).join(" · ") : part;
        const look = lookAt(runs.length > 1 ? run.place : (worker ?? 0));
        const source = { runId: run.id, name, label, count: own(run.metrics, name)!.count, ...look };
        byMeasure.set(measure, [...(byMeasure.get(measure) ?? []), source]);
      }
    }
    return [...byMeasure].filter(([, sources]) => sources.length > 0);
  }, [runs, lookAt, t]);
  if (charts.length === 0) {
    return <Empty icon={IconCpu} color="gray" title={t("tracking.noSystem")} text={t("tracking.noSystemText")} />;
  }

  const keys = new Map(charts.flatMap(([, sources]) => sources.map(({ label, colour }) => [label, colour] as const)));
  return (
    <Stack gap="sm">
      {keys.size > 1 && <Legend keys={[...keys].map(([name, colour]) => ({ name, colour, mark: "line" }))} />}
      <CardGrid>
        {charts.map(([measure, sources]) => {
          const known = KNOWN.find((each) => each === measure);
          const peaks = sources.flatMap(
            ({ runId, name }) => runs.find(({ id }) => id === runId)?.metrics[name]?.max ?? [],
          );
          const percent = known === "gpu_utilisation";
          const peak = (percent ? format.percent : format.measure)(Math.max(...peaks.map(Number)));
          return (
            <CurveCard
              key={measure}
              title={known ? t(`tracking.system.${known}`) : measure}
              note={t("tracking.peak", { value: peak })}
              // MLflow's own system metrics count samples, where the node's count seconds.
              {...{ sources, axis: known ? "step" : "time", timed: true, floor: known && FLOORS[known] }}
              {...{ smoothing: 0, log: false, fit: false, percent }}
            />
          );
        })}
      </CardGrid>
    </Stack>
  );
}
