import { Group, Paper, Stack, Text } from "@mantine/core";
import { IconAlertTriangleFilled, IconBan, IconCircleCheck, IconPlayerPlayFilled } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { TeamTag } from "@/components/TeamTag";
import { WorkloadName } from "@/features/resources/components/WorkloadName";

const EFFECTS = [
  ["preempted", IconAlertTriangleFilled, "red"],
  ["stranded", IconBan, "orange"],
  ["started", IconPlayerPlayFilled, "teal"],
] as const;

/** The workloads that a quota would preempt, strand and start. */
export function Effects({ preview }: { preview: Schemas["QuotaPreviewOut"] }) {
  const { t } = useTranslation();
  return (
    <Stack gap="md">
      {preview.preempted_count === 0 && (
        <Group gap={6} wrap="nowrap">
          <IconCircleCheck size={17} color="var(--mantine-color-teal-6)" />
          <Text fw={560}>{t("quotas.nothingPreempted")}</Text>
        </Group>
      )}
      {EFFECTS.filter(([effect]) => preview[`${effect}_count`] > 0).map(([effect, Picture, color]) => {
        const count = preview[`${effect}_count`];
        return (
          <Stack key={effect} gap={6}>
            <Group gap={6} wrap="nowrap" c={`var(--mantine-color-${color}-light-color)`}>
              <Picture size={15} style={{ flex: "none" }} />
              <Text fw={560}>{t(`quotas.${effect}`, { count })}</Text>
            </Group>
            {preview[effect].map(({ workload, reason }) => (
              <Paper key={workload.id} withBorder px="sm" py={8}>
                <Group justify="space-between" align="flex-start" wrap="nowrap" gap="xs">
                  <WorkloadName workload={workload} />
                  <Text component="div" size="xs" maw="45%" flex="none" mt={2}>
                    <TeamTag id={workload.team_id}>{workload.team}</TeamTag>
                  </Text>
                </Group>
                {reason && (
                  <Text size="xs" mt={4}>
                    {reason}
                  </Text>
                )}
              </Paper>
            ))}
            {count > preview[effect].length && (
              <Text size="xs" c="dimmed">
                {t("quotas.more", { more: count - preview[effect].length })}
              </Text>
            )}
          </Stack>
        );
      })}
    </Stack>
  );
}
