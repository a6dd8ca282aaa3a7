import { Badge, Group, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { beats, inOrder, useMetricText } from "@/features/reports/metrics";
import { PAGE_SIZE } from "@/lib/listing";

const SIDES = ["base", "other"] as const;

export function MetricChanges({ found }: { found: Schemas["VersionComparison"] }) {
  const { t } = useTranslation();
  const text = useMetricText();
  const order = inOrder({ ...found.base.metrics, ...found.other.metrics });
  const metrics = found.metrics.toSorted((one, other) => order.indexOf(one.name) - order.indexOf(other.name));

  function change({ name, change: by }: Schemas["MetricChange"]) {
    if (!by) return <Text c="dimmed">{by === 0 ? t("comparison.same") : "–"}</Text>;
    const better = beats(name, by, 0);
    return (
      <Group gap="xs" justify="flex-end" wrap="nowrap">
        {better !== undefined && (
          <Badge color={better ? "teal" : "red"}>{t(better ? "comparison.better" : "comparison.worse")}</Badge>
        )}
        {(by > 0 ? "+" : "−") + text.value(name, Math.abs(by))}
      </Group>
    );
  }

  return (
    <Section
      flush={metrics.length > 0}
      title={t("models.metrics")}
      description={found.same_data === false && metrics.length > 0 && t("comparison.otherData")}
    >
      {metrics.length ? (
        <DataTable
          items={metrics}
          rowKey={({ name }) => name}
          columns={[
            { title: t("common.name"), cell: ({ name }) => <Text fw={540}>{text.title(name)}</Text> },
            ...SIDES.map((side) => ({
              title: t(`comparison.${side}Column`, { number: found[side].number }),
              align: "right" as const,
              cell: (one: Schemas["MetricChange"]) => (one[side] === null ? "–" : text.value(one.name, one[side])),
            })),
            { title: t("comparison.change"), align: "right", cell: change },
          ]}
        />
      ) : (
        <Text c="dimmed">{t("comparison.noMetrics")}</Text>
      )}
    </Section>
  );
}

interface Props {
  title: string;
  description?: string;
  changes: Schemas["VersionChange"][];
  numbers: { base: number; other: number };
}

export function Changes({ title, description, changes, numbers }: Props) {
  const { t } = useTranslation();
  const [asked, setPage] = useState(1);
  const page = Math.min(asked, Math.ceil(changes.length / PAGE_SIZE));
  return (
    <Section flush={changes.length > 0} title={title} description={description}>
      {changes.length ? (
        <>
          <DataTable
            items={changes.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
            rowKey={({ name }) => name}
            columns={[
              { title: t("common.name"), cell: ({ name }) => <Text fw={540}>{name}</Text> },
              ...SIDES.map((side) => ({
                title: t(`comparison.${side}Column`, { number: numbers[side] }),
                cell: (one: Schemas["VersionChange"]) => <Text lineClamp={4}>{shown(one[side])}</Text>,
              })),
            ]}
          />
          <Pager count={changes.length} page={page} onChange={setPage} />
        </>
      ) : (
        <Text c="dimmed">{t("comparison.noChanges")}</Text>
      )}
    </Section>
  );
}

function shown(value: unknown): string {
  if (value === null || value === "") return "–";
  if (Array.isArray(value)) return value.map(shown).join(", ") || "[]";
  return typeof value === "string" ? value : JSON.stringify(value);
}
