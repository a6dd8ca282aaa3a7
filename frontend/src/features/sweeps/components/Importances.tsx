import { Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Loaded } from "@/components/Loaded";
import { Meter } from "@/components/Meter";
import { Section } from "@/components/Section";
import { type Sweep, useImportances } from "@/features/sweeps/api/sweeps";
import { shortNames } from "@/features/sweeps/ranking";
import { useFormat } from "@/lib/useFormat";

const ROUGH_BELOW = 20;

export function Importances({ sweep }: { sweep: Sweep }) {
  const { t } = useTranslation();
  const format = useFormat();
  const names = shortNames(sweep.space.map(({ name }) => name));
  const judged = sweep.counts.succeeded + sweep.counts.pruned;
  return (
    <Section title={t("sweeps.importances")} description={t("sweeps.importancesText")}>
      <Loaded query={useImportances(sweep)}>
        {(shares) => (
          <Stack gap="sm">
            {shares.map(({ name, share }) => (
              <div key={name}>
                <Group justify="space-between" wrap="nowrap" mb={4}>
                  <Text truncate title={name}>
                    {names.get(name)}
                  </Text>
                  <Text fw={560}>{format.percent(share, 0)}</Text>
                </Group>
                <Meter thin label={`${name}: ${format.percent(share, 0)}`} scale={1} parts={[{ value: share }]} />
              </div>
            ))}
            {(shares.length === 0 || judged < ROUGH_BELOW) && (
              <Text c="dimmed" size={shares.length ? "xs" : undefined}>
                {shares.length ? t("sweeps.rough", { count: judged }) : t("sweeps.noImportances")}
              </Text>
            )}
          </Stack>
        )}
      </Loaded>
    </Section>
  );
}
