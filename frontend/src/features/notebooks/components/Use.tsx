import { Box, Group, Stack, Text } from "@mantine/core";
import { IconChartLine } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { PALETTES, useScheme } from "@/components/chart/palettes";
import { listTooltip } from "@/components/chart/tooltip";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { isOn, type Notebook, useReadings } from "@/features/notebooks/api/notebooks";
import { useAmounts } from "@/features/resources/useAmounts";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

type Reading = Schemas["NotebookReadingOut"];

const SHORTEST_SPAN = 5 * 60_000;

interface Gauge {
  name: string;
  value: (reading: Reading) => number | null;
  write: (value: number) => string;
  /** What it was given, or 0 for no limit. */
  limit: number;
  /** Follows the latest value. */
  beside: string;
}

/** CPU, memory and GPU use over the last hour of its latest stay. */
export function Use({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { mine, workload } = notebook;
  const query = useReadings(notebook);
  const gauges = useGauges(notebook, query.data?.readings.at(-1));
  const live = notebook.state === "running";
  const waiting = isOn(notebook) ? "first" : "none";
  return (
    <Section
      title={t("notebooks.use.title")}
      description={live ? t("notebooks.use.live") : query.data?.readings[0] && t("notebooks.use.past")}
      actions={mine && workload && <TextLink to={to.job(workload.id)}>{t("jobs.details")}</TextLink>}
    >
      <Loaded query={query}>
        {({ readings }) =>
          readings.length === 0 ? (
            <Empty
              icon={IconChartLine}
              color="gray"
              title={t("notebooks.use.empty")}
              text={t(`notebooks.use.${waiting}`)}
            />
          ) : (
            <Stack gap="lg">
              {gauges.map((gauge, index) => (
                <Curve key={gauge.name} gauge={gauge} readings={readings} live={live} shade={index} />
              ))}
            </Stack>
          )
        }
      </Loaded>
    </Section>
  );
}

function useGauges({ workload, hardware }: Notebook, latest: Reading | undefined): Gauge[] {
  const { t } = useTranslation();
  const { percent } = useFormat();
  const { amount, gigabytes } = useAmounts();
  const { cpus, memory_gb, gpus } = workload?.hardware ?? hardware;
  const of = (most: string) => t("notebooks.use.of", { most });
  const onCard = latest?.gpu_memory_mb;
  const gpu: Gauge = {
    name: "GPU",
    value: (reading) => reading.gpu_utilisation,
    write: (share) => percent(share, 0),
    limit: 1,
    beside: workload?.simulated
      ? t("hardware.simulatedGpu")
      : onCard == null
        ? ""
        : t("notebooks.use.gpuMemory", { amount: gigabytes(onCard) }),
  };
  return [
    {
      name: t("hardware.cpus"),
      value: (reading) => reading.cpus,
      write: amount,
      limit: cpus,
      beside: of(amount(cpus)),
    },
    {
      name: t("hardware.memory"),
      value: (reading) => reading.memory_mb / 1024,
      write: (value) => `${amount(value)} GB`,
      limit: memory_gb,
      beside: memory_gb ? of(`${amount(memory_gb)} GB`) : "",
    },
    ...(gpus ? [gpu] : []),
  ];
}

function Curve({ gauge, readings, live, shade }: { gauge: Gauge; readings: Reading[]; live: boolean; shade: number }) {
  const { t, i18n } = useTranslation();
  const { name, write, limit, beside } = gauge;
  const colour = PALETTES[useScheme()].series[shade];
  const clock = (timeStyle: "short" | "medium") => new Intl.DateTimeFormat(i18n.language, { timeStyle });
  const times = readings.map(({ at }) => Date.parse(at));
  const values = readings.map(gauge.value);
  const text = (value: number | null | undefined) => (value == null ? t("resources.noReading") : write(value));
  const peak = Math.max(...values.map((value) => value ?? 0));
  const top = Math.max(limit, peak) || 1;
  const [start, end] = [times[0]!, times.at(-1)!];
  const option: ChartOption = {
    // The charts stand one above another, so their margins are fixed for their times to line up.
    grid: { top: 8, right: 28, bottom: 22, left: 58, outerBoundsMode: "none" },
    tooltip: listTooltip(
      (index) => ({
        title: clock("medium").format(times[index]),
        rows: [{ name, colour, value: text(values[index]) }],
      }),
      "line",
    ),
    xAxis: {
      type: "time",
      min: start,
      max: Math.max(end, start + SHORTEST_SPAN),
      minInterval: 60_000,
      splitLine: { show: false },
      axisLabel: { formatter: (time) => clock("short").format(time) },
    },
    yAxis: { type: "value", min: 0, max: top, interval: top / 2, axisLabel: { formatter: write } },
    series: [
      {
        type: "line",
        color: colour,
        showSymbol: readings.length === 1,
        lineStyle: { width: 1.6 },
        areaStyle: { opacity: 0.14 },
        data: times.map((time, index) => [time, values[index]]),
      },
    ],
  };
  return (
    <Box role="group" aria-label={name}>
      <Group gap={6} align="baseline" mb={2}>
        <Text fw={560} mr="auto">
          {name}
        </Text>
        {!live && <Text c="dimmed">{t("notebooks.use.peak")}</Text>}
        <Text fw={620} data-value>
          {text(live ? values.at(-1) : peak)}
        </Text>
        <Text c="dimmed">{beside}</Text>
      </Group>
      <Chart option={option} label={t("notebooks.use.chart", { name })} height={110} />
    </Box>
  );
}
