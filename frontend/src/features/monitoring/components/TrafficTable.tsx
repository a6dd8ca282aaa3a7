import { ColorSwatch, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { type Column, DataTable } from "@/components/DataTable";
import type { Traffic } from "@/features/monitoring/api/traffic";
import { type ShownVersion, useVersions } from "@/features/monitoring/useVersions";
import { useFormat } from "@/lib/useFormat";

export function TrafficTable({ traffic }: { traffic: Traffic }) {
  const { t } = useTranslation();
  const format = useFormat();
  const rough = (value: number) => format.measure(Number(value.toPrecision(3)));

  const errors = (kind: "refused" | "failed", hundreds: number): Column<ShownVersion> => ({
    title: t(`monitoring.${kind}`),
    align: "right",
    cell: ({ total, statuses }) => (
      <>
        {format.count(total[kind])}
        <Text size="xs" c="dimmed">
          {statuses
            .filter(({ status }) => Math.floor(status / 100) === hundreds)
            .map(({ status, requests }) => `${status} × ${format.count(requests)}`)
            .join(", ")}
        </Text>
      </>
    ),
  });
  const latency = (title: "p50" | "p95" | "p99"): Column<ShownVersion> => ({
    title,
    align: "right",
    cell: ({ total: { [`${title}_ms` as const]: ms } }) =>
      ms == null ? "–" : t("monitoring.ms", { value: rough(ms) }),
  });

  return (
    <DataTable
      items={useVersions(traffic)}
      rowKey={(version) => version.name}
      columns={[
        {
          title: t("common.version"),
          cell: ({ name, colour }) => (
            <Group gap={8} wrap="nowrap">
              <ColorSwatch color={colour} size={10} radius={2} withShadow={false} />
              {name}
            </Group>
          ),
        },
        { title: t("monitoring.requests"), align: "right", cell: ({ total }) => format.count(total.requests) },
        errors("refused", 4),
        errors("failed", 5),
        latency("p50"),
        latency("p95"),
        latency("p99"),
        { title: t("monitoring.rows"), align: "right", cell: ({ total }) => format.count(total.rows) },
        {
          title: t("monitoring.batch.title"),
          align: "right",
          cell: ({ total }) => (total.batch_size == null ? "–" : rough(total.batch_size)),
        },
      ]}
    />
  );
}
