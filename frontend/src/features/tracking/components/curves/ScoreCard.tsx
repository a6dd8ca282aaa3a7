import { Text } from "@mantine/core";
import { Fragment } from "react";

import { extent } from "@/components/chart/scales";
import type { Placed } from "@/features/tracking/chosen";
import { ChartCard } from "@/features/tracking/components/ChartCard";
import classes from "@/features/tracking/components/tracking.module.css";
import { useLooks } from "@/features/tracking/looks";
import { own, valueText } from "@/features/tracking/metrics";
import { useFormat } from "@/lib/useFormat";

/** A metric that each run logged once, as bars from 0. */
export function ScoreCard({ name, runs }: { name: string; runs: Placed[] }) {
  const format = useFormat();
  const lookAt = useLooks();
  const scores = runs.flatMap((run) => [own(run.metrics, name) ?? []].flat().map(({ last }) => ({ run, last })));
  const [low, high] = extent([0, ...scores.map(({ last }) => Number(last))])!;
  const percent = (length: number) => `${(100 * length) / (high - low || 1)}%`;
  return (
    <ChartCard title={name}>
      <div className={classes.scores}>
        {scores.map(({ run, last }) => {
          const value = typeof last === "number" ? last : 0;
          const bar = { marginLeft: percent(Math.min(0, value) - low), width: percent(Math.abs(value)) };
          return (
            <Fragment key={run.id}>
              <Text size="xs" truncate title={run.label}>
                {run.label}
              </Text>
              <i style={{ ...bar, background: lookAt(run.place).colour }} />
              <Text size="xs" fw={580} ta="right" title={String(last)}>
                {valueText(last, format.measure)}
              </Text>
            </Fragment>
          );
        })}
      </div>
    </ChartCard>
  );
}
