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
  const fallback = quotas.teams.find((team) => team.is_default);
  return (
    <Section title={t("quotas.guarantees")} description={t("quotas.guaranteesText")}>
      <Box display="grid" style={{ gap: "16px 32px", gridTemplateColumns: "repeat(auto-fit, minmax(260px, 1fr))" }}>
        {quotas.capacity.map(({ gpu_model, total, available, guaranteed, held }) => {
          const promised = t("quotas.promised", { guaranteed, total });
          const rest = restOf(fallback, gpu_model);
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
                parts={[
                  ...quotas.teams.map(({ team_id, quota }) => ({
                    value: quota.gpus.find((row) => row.gpu_model === gpu_model)?.guaranteed ?? 0,
                    colour: colourOf(team_id),
                  })),
                  { value: rest, colour: colourOf(fallback?.team_id), look: "faint" },
                ]}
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
              {rest > 0 && (
                <Text size="xs" c="dimmed" mt={-4}>
                  {t("quotas.rest", { team: fallback?.team, rest })}
                </Text>
              )}
            </Stack>
          );
        })}
      </Box>
    </Section>
  );
}

/** What the default team is guaranteed only because no other team is. */
function restOf(team: Schemas["TeamQuotaOut"] | undefined, model: string): number {
  if (!team || team.quota.gpus.some((row) => row.gpu_model === model)) return 0;
  return team.gpus.find((row) => row.gpu_model === model)?.guaranteed ?? 0;
}
