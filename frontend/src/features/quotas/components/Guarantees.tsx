import { Box, Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Meter } from "@/components/Meter";
import { Section } from "@/components/Section";
import { GpuModel } from "@/features/resources/components/Simulated";
import { useTeamColour } from "@/lib/teamColours";

/** How each model's GPUs are promised to teams. */
export function Guarantees({ quotas }: { quotas: Schemas["QuotasOut"] }) {
  const { t } = useTranslation();
  const colourOf = useTeamColour();
  return (
    <Section title={t("quotas.guarantees")} description={t("quotas.guaranteesText")}>
      <Box display="grid" style={{ gap: "16px 32px", gridTemplateColumns: "repeat(auto-fit, minmax(260px, 1fr))" }}>
        {quotas.capacity.map(({ gpu_model, total, available, guaranteed, held }) => {
          const promised = t("quotas.promised", { guaranteed, total });
          return (
            <Stack key={gpu_model} role="group" aria-label={gpu_model} gap={6}>
              <Group justify="space-between" gap={0}>
                <Text component="div" fw={520}>
                  <GpuModel name={gpu_model} />
                </Text>
                <Text>{promised}</Text>
              </Group>
              <Meter
                label={promised}
                scale={Math.max(total, guaranteed)}
                parts={quotas.teams.map(({ team_id, quota }) => ({
                  value: quota.gpus.find((row) => row.gpu_model === gpu_model)?.guaranteed ?? 0,
                  colour: colourOf(team_id),
                }))}
              />
              {available < guaranteed ? (
                <Text size="xs" c="var(--mantine-color-orange-light-color)" fw={520}>
                  {t("quotas.short", { available })}
                </Text>
              ) : (
                <Text size="xs" c="dimmed">
                  {t("quotas.heldNow", { held, available })}
                </Text>
              )}
            </Stack>
          );
        })}
      </Box>
    </Section>
  );
}
