import { Badge, Box, Group, Paper, Stack, Text } from "@mantine/core";
import { IconBell, IconBellOff } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { SNUG } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { Legend } from "@/components/chart/Legend";
import { blend, PALETTES, useScheme } from "@/components/chart/palettes";
import { listTooltip } from "@/components/chart/tooltip";
import { Facts } from "@/components/Facts";
import { ForMembers } from "@/components/ForMembers";
import { IconButton } from "@/components/IconButton";
import { type DriftColumn, useChooseWarning } from "@/features/monitoring/api/drift";
import { rangeNames } from "@/features/monitoring/ranges";
import { useFormat } from "@/lib/useFormat";

const AXIS_WIDTH = 380;

export function DriftCard({ endpointId, column }: { endpointId: string; column: DriftColumn }) {
  const { t } = useTranslation();
  const format = useFormat();
  const choose = useChooseWarning(endpointId);
  const { key, name, role, measure, score, warns, drifted_since } = column;
  const finding = drifted_since ? "drifted" : score == null ? "waiting" : "steady";
  return (
    <Paper role="group" aria-label={`${t(`drift.roles.${role}`)} ${name}`} withBorder p="md" pt="sm" miw={0}>
      <Group justify="space-between" wrap="nowrap" align="flex-start" gap="xs" mb={4}>
        <Box miw={0}>
          <Text fw={600} truncate title={name}>
            {name}
          </Text>
          <Text component="div" size="xs" c="dimmed">
            <Facts>
              {t(`drift.roles.${role}`)}
              {measure !== "number" && measure !== "category" && t(`drift.measures.${measure}`)}
              {score != null && t("drift.score", { score: format.score(score) })}
              {!warns && t("drift.muted")}
            </Facts>
          </Text>
        </Box>
        <Group gap={4} wrap="nowrap" flex="none">
          <Badge
            variant="light"
            color={!warns || finding === "waiting" ? "gray" : drifted_since ? "orange" : "teal"}
            title={drifted_since ? t("drift.since", { time: format.dateTime(drifted_since) }) : undefined}
          >
            {t(`drift.findings.${finding}`)}
          </Badge>
          <ForMembers>
            <IconButton
              icon={warns ? IconBell : IconBellOff}
              label={t(warns ? "drift.mute" : "drift.unmute")}
              onClick={() => choose.mutate({ key, warns: !warns })}
            />
          </ForMembers>
        </Group>
      </Group>
      <Bars column={column} />
    </Paper>
  );
}

function Bars({ column: { name, measure, bins, drifted_since } }: { column: DriftColumn }) {
  const { t, i18n } = useTranslation();
  const format = useFormat();
  const palette = PALETTES[useScheme()];

  function write(value: number, digits: number): string {
    if (measure !== "time") return value.toLocaleString(i18n.language, { maximumSignificantDigits: digits });
    // An edge lies a hair to one side of the time that it stands for.
    const hour = new Date(Math.round(value / 3600) * 3_600_000);
    const timeStyle = digits > 3 ? "short" : undefined;
    return hour.toLocaleString(i18n.language, { dateStyle: "short", timeStyle, timeZone: "UTC" });
  }

  const ranges = rangeNames(bins, write);
  const names = bins.map(({ kind, label }, index) =>
    kind === "range" ? ranges[index]! : kind === "label" ? (label ?? "") : t(`drift.bins.${kind}`),
  );
  const sides = [
    { side: "expected", name: t("drift.expected"), colour: blend(palette.text, palette.tip, 0.45) },
    { side: "seen", name: t("drift.seen"), colour: palette.series[drifted_since ? 1 : 0]! },
  ] as const;
  const describe = (index: number) => ({
    title: names[index]!,
    rows: sides.map(({ side, ...row }) => ({ ...row, value: format.percent(bins[index]![side]) })),
  });
  // A range can be told from its neighbours' names, but a category cannot.
  const namesEach = bins.length <= (measure === "category" ? 8 : 3);
  const labelling = namesEach ? { interval: 0, hideOverlap: false, width: AXIS_WIDTH / bins.length } : { width: 110 };
  const isNearlyAll = bins.some(({ expected, seen }) => Math.max(expected, seen) > 0.8);
  const option: ChartOption = {
    grid: SNUG,
    tooltip: listTooltip(describe, "shadow"),
    xAxis: { type: "category", data: names, axisLabel: { ...labelling, overflow: "truncate" } },
    yAxis: {
      type: "value",
      splitNumber: 3,
      max: isNearlyAll ? 1 : undefined,
      axisLabel: { formatter: (value) => format.percent(value) },
    },
    series: sides.map(({ side, colour }) => ({
      type: "bar",
      color: colour,
      barGap: "8%",
      barMaxWidth: 28,
      data: bins.map((bin) => bin[side]),
    })),
  };
  return (
    <Stack gap="xs">
      <Chart option={option} label={t("drift.chart", { name })} height={140} />
      <Legend keys={[...sides]} />
    </Stack>
  );
}
