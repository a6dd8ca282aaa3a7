import { Box, Stack } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { useTranslation } from "react-i18next";

import { Legend } from "@/components/chart/Legend";
import { blend, PALETTES, useScheme } from "@/components/chart/palettes";
import type { Sweep, Trial } from "@/features/sweeps/api/sweeps";
import { OBJECTIVE } from "@/features/sweeps/axes";
import classes from "@/features/sweeps/components/sweeps.module.css";
import { bestFirst, shortNames } from "@/features/sweeps/ranking";
import type { Selection } from "@/features/sweeps/useSelection";

import { BrushableAxis } from "./BrushableAxis";

const HEIGHT = 290;
const [TOP, FOOT, SIDE] = [36, 14, 70];
const NARROWEST_GAP = 100;

/** A line for each trial through its values. Dragging along an axis picks trials, here and in the table. */
export function ParallelCoordinates({
  sweep,
  trials,
  selection,
}: {
  sweep: Sweep;
  trials: Trial[];
  selection: Selection;
}) {
  const { t } = useTranslation();
  const { ref, width: available } = useElementSize();
  const { series, text, tip } = PALETTES[useScheme()];
  const { axes, brushes, pointed } = selection;
  const width = Math.max(available, 2 * SIDE + NARROWEST_GAP * (axes.length - 1));
  const gap = (width - 2 * SIDE) / (axes.length - 1);
  const y = (share: number) => HEIGHT - FOOT - share * (HEIGHT - FOOT - TOP);
  const names = shortNames(sweep.space.map(({ name }) => name));
  const picked = new Set(selection.trials);
  const ranked = bestFirst(trials, sweep.objective.goal);
  const [live = "", best = "", good = ""] = series;
  const failed = "var(--mantine-color-error)";

  function pathOf(trial: Trial): string {
    const points = axes.flatMap((axis, index) => {
      const number = axis.read(trial);
      return number === null ? [] : [{ x: SIDE + index * gap, y: y(axis.share(number)) }];
    });
    const bends = points.map((to, index) => {
      const from = points[index - 1];
      return from
        ? `C${from.x + gap / 3} ${from.y} ${to.x - gap / 3} ${to.y} ${to.x} ${to.y}`
        : `M${to.x - 4} ${to.y}h4`;
    });
    return bends.join("");
  }

  function lookOf({ state, id }: Trial, rank: number) {
    if (id === sweep.best?.id) return { stroke: best, strokeWidth: 2.5 };
    if (state === "succeeded")
      return { stroke: blend(good, tip, 1 - (0.65 * rank) / sweep.counts.succeeded), strokeWidth: 1.5 };
    const stroke = state === "failed" ? failed : state === "pruned" || state === "cancelled" ? text : live;
    return { stroke, strokeWidth: 1, strokeDasharray: "4 3", strokeOpacity: 0.65 };
  }

  // The best are drawn last, so that they lie on top.
  const lines = ranked.map((trial, rank) => ({ trial, d: pathOf(trial), look: lookOf(trial, rank) })).reverse();
  const shown = lines.find(({ trial }) => trial.id === pointed);
  const has = (...states: string[]) => trials.some(({ state }) => states.includes(state));
  return (
    <Stack gap={6}>
      <Box ref={ref} style={{ overflowX: "auto" }}>
        <svg className={classes.parallel} width={width} height={HEIGHT} role="group" aria-label={t("sweeps.parallel")}>
          {lines.map(({ trial, d, look }) =>
            picked.has(trial) ? (
              <g
                key={trial.id}
                data-trial={trial.number}
                onPointerEnter={() => selection.point(trial.id)}
                onPointerLeave={() => selection.point(null)}
              >
                <title>{t("sweeps.trialNumber", { number: trial.number })}</title>
                <path d={d} {...look} />
                <path d={d} stroke="transparent" strokeWidth={7} />
              </g>
            ) : (
              <path key={trial.id} d={d} stroke="var(--line)" />
            ),
          )}
          {shown && <path d={shown.d} stroke="var(--mantine-color-text)" strokeWidth={2.5} pointerEvents="none" />}
          {axes.map((axis, index) => {
            const name = axis.key === OBJECTIVE ? sweep.objective.metric : axis.key;
            const isOuter = index === 0 || axis.key === OBJECTIVE;
            return (
              <BrushableAxis
                key={axis.key}
                axis={axis}
                name={name}
                title={axis.key === OBJECTIVE ? name : (names.get(name) ?? name)}
                room={Math.min(gap - 6, isOuter ? 2 * SIDE : Infinity)}
                x={SIDE + index * gap}
                y={y}
                last={axis.key === OBJECTIVE}
                brush={brushes.get(axis.key)}
                onBrush={(brush, done) => selection.brush(axis.key, brush, done)}
              />
            );
          })}
        </svg>
      </Box>
      <Legend
        keys={[
          ...(sweep.best ? [{ name: t("sweeps.best"), colour: best, mark: "line" as const }] : []),
          ...(has("succeeded") ? [{ name: t("sweeps.strongerIsBetter"), colour: good, mark: "line" as const }] : []),
          ...[
            { name: t("states.running"), colour: live, on: has("queued", "starting", "running") },
            { name: t("sweeps.prunedOrStopped"), colour: text, on: has("pruned", "cancelled") },
            { name: t("states.failed"), colour: failed, on: has("failed") },
          ].flatMap(({ on, ...key }) => (on ? [{ ...key, mark: "dashes" as const }] : [])),
        ]}
      />
    </Stack>
  );
}
