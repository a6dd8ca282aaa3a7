import { Button, Table, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Meter } from "@/components/Meter";
import { Section } from "@/components/Section";
import { useAmounts } from "@/features/resources/useAmounts";
import { sum } from "@/features/usage/series";
import { useFormat } from "@/lib/useFormat";

import type { Measure } from "./DailyChart";

const SHOWN_AT_FIRST = 6;

type Share = Schemas["Share"];

interface Props {
  title: string;
  shares: Share[];
  measure: Measure;
  name: (share: Share) => ReactNode;
  colour?: (share: Share) => string;
}

/** Who or what held how much, the largest first. */
export function Breakdown({ title, shares, measure, name, colour }: Props) {
  const { t } = useTranslation();
  const { hours } = useAmounts();
  const format = useFormat();
  const [all, { toggle }] = useDisclosure();
  const rows = shares.filter((share) => share[measure] > 0).sort((a, b) => b[measure] - a[measure]);
  const total = sum(rows.map((share) => share[measure]));
  return (
    <Section title={title} description={t(`usage.measures.${measure}`)}>
      {rows.length === 0 && <Text c="dimmed">{t("common.none")}</Text>}
      <Table layout="fixed" withRowBorders={false} horizontalSpacing={0} verticalSpacing={4}>
        <Table.Tbody>
          {rows.slice(0, all ? undefined : SHOWN_AT_FIRST).map((share) => (
            <Table.Tr key={share.id}>
              <Table.Th scope="row" fw={450} pr="md">
                <Text component="div" truncate mb={2}>
                  {name(share)}
                </Text>
                <Meter
                  thin
                  label={format.percent(share[measure] / total, 0)}
                  scale={total}
                  colour={colour?.(share) ?? "var(--wire)"}
                  parts={[{ value: share[measure] }]}
                />
              </Table.Th>
              <Table.Td ta="right" w={88} fw={540}>
                {hours(share[measure])}
              </Table.Td>
              <Table.Td ta="right" w={44} c="dimmed" fz="xs">
                {format.percent(share[measure] / total, 0)}
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {rows.length > SHOWN_AT_FIRST && (
        <Button variant="subtle" size="compact-xs" mt={6} ml={-7} onClick={toggle}>
          {all ? t("usage.showFewer") : t("usage.showAll", { total: rows.length })}
        </Button>
      )}
    </Section>
  );
}
