import { Button, Table, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { useMetricText } from "@/features/reports/metrics";
import { rangeOf } from "@/features/reports/range";

import { Bar } from "./Bar";
import { Score } from "./Score";

const AT_FIRST = 12;

export function Importances({ importances, picker }: { importances: Schemas["Importances"]; picker: ReactNode }) {
  const { t } = useTranslation();
  const text = useMetricText();
  const [isWhole, { toggle }] = useDisclosure();
  const { inputs, metric, score, rows, repeats } = importances;
  const range = rangeOf(inputs.map(({ mean, spread }) => [mean, spread]));
  const facts = { metric: text.title(metric), score: text.value(metric, score), rows, count: repeats };
  return (
    <Section title={t("importances.title")} description={t("importances.description", facts)} actions={picker}>
      <Table
        aria-label={t("importances.title")}
        layout="fixed"
        verticalSpacing={4}
        horizontalSpacing={6}
        withRowBorders={false}
      >
        <Table.Tbody>
          {inputs.slice(0, isWhole ? undefined : AT_FIRST).map(({ name, mean, spread }) => (
            <Table.Tr key={name}>
              <Table.Td role="rowheader" w="28%">
                <Text truncate title={name}>
                  {name}
                </Text>
              </Table.Td>
              <Table.Td>
                <Bar value={mean} spread={spread} range={range} tone={mean > spread ? undefined : "muted"} />
              </Table.Td>
              <Table.Td ta="right" w={140}>
                <Score metric={metric} value={mean} spread={spread} />
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {inputs.length > AT_FIRST && (
        <Button variant="subtle" size="compact-sm" mt={6} onClick={toggle}>
          {t(isWhole ? "findings.showFewer" : "findings.showAll")}
        </Button>
      )}
    </Section>
  );
}
