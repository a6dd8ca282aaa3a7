import { Alert, Group, Paper, Progress, Text } from "@mantine/core";
import { IconAlertCircle, IconInfoCircle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Run } from "@/features/runs/api/runs";
import { isActive } from "@/features/workloads/api/workloads";
import { FailureBadge } from "@/features/workloads/components/FailureBadge";
import { useFormat } from "@/lib/useFormat";

/** What an active run is doing, or why a run did not succeed. */
export function RunStatus({ run, titleOf }: { run: Run; titleOf: (node: string) => string }) {
  const { t } = useTranslation();
  const format = useFormat();
  const nodes = Object.entries(run.nodes);

  if (run.state === "succeeded" || run.state === "queued") return null;
  if (!isActive(run)) {
    const failed = run.state === "failed";
    const culprit = nodes.find(([, node]) => node.state === "failed")?.[0];
    const title =
      failed && culprit
        ? t("runs.nodeFailed", { title: titleOf(culprit) })
        : t(failed ? "runs.failed" : "runs.cancelled");
    return (
      <Alert
        color={failed ? "red" : "gray"}
        title={
          <Group gap="xs">
            {title}
            {run.failure?.kind !== "exit" && <FailureBadge kind={run.failure?.kind} />}
          </Group>
        }
        icon={failed ? <IconAlertCircle /> : <IconInfoCircle />}
        style={{ whiteSpace: "pre-line" }}
      >
        {run.reason}
      </Alert>
    );
  }

  const [current, node] = nodes.find(([, { state }]) => state === "running") ?? [];
  const done = nodes.filter(([, { state }]) => state === "succeeded").length;
  const label = current
    ? t("runs.step", { number: done + 1, total: nodes.length, title: titleOf(current) })
    : run.reason || t(done ? "runs.finishing" : "runs.starting");
  const progress = node?.progress;
  return (
    <Paper withBorder px="md" py="sm">
      <Group justify="space-between" mb={8} wrap="nowrap">
        <Text fw={560}>{label}</Text>
        <Text c="dimmed">{progress ? format.percent(progress, 0) : ""}</Text>
      </Group>
      <Progress aria-label={label} value={100 * (progress || 1)} animated={!progress} opacity={progress ? 1 : 0.35} />
    </Paper>
  );
}
