import { Group, Select, Stack, Table } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { inOrder, useMetricText } from "@/features/reports/metrics";
import { rangeOf } from "@/features/reports/range";
import { useFormat } from "@/lib/useFormat";

import { Bar } from "./Bar";
import { MetricTiles } from "./MetricTiles";
import { Score } from "./Score";

export function Folds({ folds: exhibit, picker }: { folds: Schemas["Folds"]; picker: ReactNode }) {
  const { t } = useTranslation();
  const format = useFormat();
  const text = useMetricText();
  const [picked, setPicked] = useState<string | null>(null);
  const { folds, method, mean, spread, baseline } = exhibit;
  const names = inOrder(mean);
  const metric = names.find((name) => name === picked) ?? names[0] ?? "";
  const range = rangeOf(folds.map(({ metrics }) => [metrics[metric] ?? 0]));
  return (
    <Section title={t("folds.title")} description={t(`folds.${method}`, { folds: folds.length })} actions={picker}>
      <Stack gap="sm">
        <MetricTiles metrics={mean} spread={spread} baseline={baseline} />
        <Table aria-label={t("folds.each")} verticalSpacing={5}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>{t("folds.fold")}</Table.Th>
              <Table.Th ta="right">{t("folds.train")}</Table.Th>
              <Table.Th ta="right">{t("folds.test")}</Table.Th>
              <Table.Th colSpan={2} w="42%">
                <Group>
                  <Select
                    size="xs"
                    w={180}
                    aria-label={t("folds.metric")}
                    allowDeselect={false}
                    data={names.map((name) => ({ value: name, label: text.title(name) }))}
                    value={metric}
                    onChange={setPicked}
                  />
                </Group>
              </Table.Th>
              <Table.Th ta="right">{t("findings.baseline")}</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {folds.map((fold, place) => (
              <Table.Tr key={place}>
                <Table.Td>{place + 1}</Table.Td>
                <Table.Td ta="right">{format.count(fold.train_rows)}</Table.Td>
                <Table.Td ta="right">{format.count(fold.test_rows)}</Table.Td>
                <Table.Td fw={600} w={70}>
                  <Score metric={metric} value={fold.metrics[metric]} />
                </Table.Td>
                <Table.Td px={0}>
                  <Bar value={fold.metrics[metric] ?? 0} range={range} />
                </Table.Td>
                <Table.Td ta="right" c="dimmed">
                  <Score metric={metric} value={fold.baseline[metric]} />
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Stack>
    </Section>
  );
}
