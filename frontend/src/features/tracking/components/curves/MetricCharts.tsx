import { Button, Checkbox, Group, SegmentedControl, Slider, Stack, Text } from "@mantine/core";
import { IconChartLine, IconSearch } from "@tabler/icons-react";
import { useDeferredValue, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Figure } from "@/components/Figures";
import { isLive } from "@/features/tracking/api/runs";
import type { Placed } from "@/features/tracking/chosen";
import { CardGrid } from "@/features/tracking/components/ChartCard";
import { SearchInput } from "@/features/tracking/components/SearchInput";
import classes from "@/features/tracking/components/tracking.module.css";
import { useLooks } from "@/features/tracking/looks";
import { isSystem, metricNames, own, valueText } from "@/features/tracking/metrics";
import { useChoice, useParameters } from "@/lib/choice";
import { useFormat } from "@/lib/useFormat";

import { CurveCard } from "./CurveCard";
import { RunLegend } from "./RunLegend";
import { ScoreCard } from "./ScoreCard";

const AT_A_TIME = 12;
const AXES = ["step", "time"] as const;

interface Props {
  runs: Placed[];
  /** Leads the others, as a sweep's objective does. */
  first?: string;
  /** Something beside the charts already names the colours. */
  withoutLegend?: boolean;
}

/** A chart for each metric, with a line for each run. The settings are kept in the address. */
export function MetricCharts({ runs, first, withoutLegend }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const lookAt = useLooks();
  const [params, update] = useParameters();
  const [axis, setAxis] = useChoice("x", AXES, "step");
  const [dragged, setDragged] = useState<number | null>(null);
  const [most, setMost] = useState(AT_A_TIME);
  const weight = dragged ?? Math.min(1, Math.max(0, Number(params.get("smoothing")) || 0));
  const drawing = { smoothing: useDeferredValue(weight), log: params.has("log"), fit: params.has("fit") };
  const search = params.get("metric") ?? "";

  const charts = useMemo(
    () =>
      metricNames(runs)
        .filter((name) => !isSystem(name))
        .map((name) => {
          const found = runs.flatMap((run) => [own(run.metrics, name) ?? []].flat().map((metric) => ({ run, metric })));
          return {
            name,
            note: runs.length === 1 ? valueText(found[0]?.metric.last, format.measure) : undefined,
            // A score that was logged once is no curve.
            once: found.every(({ metric }) => metric.count === 1),
            sources: found.map(({ run, metric: { count } }) => {
              return { runId: run.id, name, label: run.label, count, ...lookAt(run.place) };
            }),
          };
        })
        .sort((a, b) => Number(b.name === first) - Number(a.name === first) || Number(a.once) - Number(b.once)),
    [runs, first, lookAt, format],
  );
  if (charts.length === 0) {
    const text = t(runs.some(isLive) ? "tracking.noMetricsYet" : "tracking.noMetricsText");
    return <Empty icon={IconChartLine} color="gray" title={t("tracking.noMetrics")} text={text} />;
  }

  const matching = charts.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const curved = charts.some(({ once }) => !once);
  const figures = runs.length === 1 ? matching.filter(({ once }) => once) : [];
  const cards = matching.filter((chart) => !figures.includes(chart));
  const toggle = (name: "log" | "fit") => (
    <Checkbox
      size="xs"
      label={t(`tracking.${name}`)}
      checked={drawing[name]}
      onChange={({ target }) => update({ [name]: target.checked ? "1" : null })}
    />
  );
  return (
    <Stack gap="sm">
      <Group gap="md" style={{ rowGap: 8 }}>
        <SearchInput
          size="xs"
          w={150}
          hint={t("tracking.findMetric")}
          value={search}
          onChange={(metric) => update({ metric })}
        />
        {curved && (
          <>
            <SegmentedControl
              size="xs"
              aria-label={t("tracking.axis")}
              data={AXES.map((value) => ({ value, label: t(`tracking.axes.${value}`) }))}
              value={axis}
              onChange={(value) => setAxis(value === "step" ? null : value)}
            />
            <Group gap={8} wrap="nowrap">
              <Text size="xs">{t("tracking.smoothing")}</Text>
              <Slider
                w={96}
                size="sm"
                thumbLabel={t("tracking.smoothing")}
                label={null}
                max={1}
                step={0.05}
                value={weight}
                onChange={setDragged}
                onChangeEnd={(value) => update({ smoothing: value ? String(value) : null })}
              />
              <Text size="xs" c="dimmed" w={26}>
                {weight.toFixed(2)}
              </Text>
            </Group>
            {toggle("log")}
            {toggle("fit")}
          </>
        )}
      </Group>
      {runs.length > 1 && !withoutLegend && <RunLegend runs={runs} />}
      {matching.length === 0 && (
        <Empty icon={IconSearch} color="gray" title={t("list.noMatch")} text={t("list.noMatchText")} />
      )}
      {cards.length > 0 && (
        <CardGrid>
          {cards
            .slice(0, most)
            .map(({ name, note, once, sources }) =>
              once ? (
                <ScoreCard key={name} name={name} runs={runs} />
              ) : (
                <CurveCard key={name} title={name} {...{ note, sources, axis, ...drawing }} />
              ),
            )}
        </CardGrid>
      )}
      {figures.length > 0 && (
        <div className={classes.figures}>
          {figures.map(({ name, note = "" }) => (
            <Figure key={name} label={name} value={note} />
          ))}
        </div>
      )}
      <Group justify="space-between">
        <Text size="xs" c="dimmed">
          {curved && t("tracking.zoomHint")}
        </Text>
        {cards.length > most && (
          <Button variant="default" size="xs" onClick={() => setMost(most + AT_A_TIME)}>
            {t("tracking.moreCharts", { shown: most, total: cards.length })}
          </Button>
        )}
      </Group>
    </Stack>
  );
}
