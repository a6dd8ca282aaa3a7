import { Group, Paper, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Legend } from "@/components/chart/Legend";
import { Meter } from "@/components/Meter";
import { endedCount, type SweepSummary } from "@/features/sweeps/api/sweeps";
import { Duration } from "@/features/workloads/components/Duration";

const COLOURS = {
  succeeded: "var(--mantine-color-teal-6)",
  pruned: "var(--mantine-color-violet-4)",
  failed: "var(--mantine-color-red-6)",
  cancelled: "var(--wire)",
  running: "var(--mantine-color-blue-5)",
};
const STATES = Object.keys(COLOURS) as (keyof typeof COLOURS)[];

export function ProgressBar({ sweep, thin }: { sweep: SweepSummary; thin?: boolean }) {
  const { t } = useTranslation();
  const parts = STATES.map((state) => {
    return {
      value: sweep.counts[state],
      colour: COLOURS[state],
      look: state === "running" ? ("hatched" as const) : undefined,
    };
  });
  const label = t("sweeps.ended", { ended: endedCount(sweep), count: sweep.trials });
  return <Meter thin={thin} label={label} scale={sweep.trials} parts={parts} />;
}

export function Progress({ sweep }: { sweep: SweepSummary }) {
  const { t } = useTranslation();
  const keys = [...STATES, "skipped" as const].flatMap((state) => {
    const count = sweep.counts[state];
    return count
      ? [{ name: t(`sweeps.counts.${state}`, { count }), colour: state === "skipped" ? "var(--line)" : COLOURS[state] }]
      : [];
  });
  return (
    <Paper role="group" aria-label={t("sweeps.progress")} withBorder px="md" py="sm">
      <Stack gap={8}>
        <Group justify="space-between">
          <Group gap="lg">
            <Text fw={600}>{t("sweeps.ended", { ended: endedCount(sweep), count: sweep.trials })}</Text>
            <Legend keys={keys} />
          </Group>
          <Text c="dimmed">
            <Duration from={sweep.created_at} to={sweep.finished_at} />
          </Text>
        </Group>
        <ProgressBar sweep={sweep} />
      </Stack>
    </Paper>
  );
}
