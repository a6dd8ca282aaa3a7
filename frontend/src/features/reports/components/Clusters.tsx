import { Anchor, Box, Group, Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { SNUG } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { listTooltip } from "@/components/chart/tooltip";
import type { Cell } from "@/features/reports/api/examples";
import { useFormat } from "@/lib/useFormat";

import { Bar } from "./Bar";

interface Props {
  clusters: Schemas["Cluster"][];
  onOpen?: (cell: Cell) => void;
}

export function Clusters({ clusters, onOpen }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const total = clusters.reduce((sum, { rows }) => sum + rows, 0);
  const reach = Math.max(...clusters.flatMap(({ traits }) => traits.map(({ deviation }) => Math.abs(deviation))));
  const sizes: ChartOption = {
    grid: SNUG,
    xAxis: { type: "category", data: clusters.map(({ name }) => t("clusters.named", { name })) },
    yAxis: { type: "value", minInterval: 1, splitNumber: 3 },
    tooltip: listTooltip(
      (place) => ({
        title: t("clusters.named", { name: clusters[place]!.name }),
        rows: [{ name: t("findings.rows"), value: format.count(clusters[place]!.rows) }],
      }),
      "shadow",
    ),
    series: [{ type: "bar", barMaxWidth: 64, data: clusters.map(({ rows }) => rows) }],
  };
  return (
    <Stack gap="sm">
      <Text fw={580}>{t("clusters.sizes")}</Text>
      <Chart option={sizes} height={140} label={t("clusters.sizes")} />
      <SimpleGrid cols={2} spacing="sm">
        {clusters.map(({ name, rows, silhouette, traits }) => (
          <Paper key={name} role="group" aria-label={t("clusters.named", { name })} withBorder p="sm" miw={0}>
            <Group justify="space-between">
              <Title order={3}>{t("clusters.named", { name })}</Title>
              {onOpen && rows > 0 && (
                <Anchor component="button" size="xs" onClick={() => onOpen({ predicted: name })}>
                  {t("clusters.open")}
                </Anchor>
              )}
            </Group>
            <Text size="xs" c="dimmed" mb={6}>
              {t("findings.rowCount", { count: rows })} · {format.percent(rows / total)}
              {silhouette !== null && ` · ${t("metrics.silhouette")} ${format.score(silhouette)}`}
            </Text>
            {traits.map((trait) => (
              <Trait key={trait.column} trait={trait} reach={reach} />
            ))}
          </Paper>
        ))}
      </SimpleGrid>
    </Stack>
  );
}

function Trait({ trait, reach }: { trait: Schemas["Trait"]; reach: number }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { column, value, within, overall, deviation } = trait;
  const name = value === null ? column : `${column} = ${value}`;
  const show = (number: number) => (value === null ? format.measure(number) : format.percent(number, 0));
  return (
    <Group gap="xs" wrap="nowrap" py={2}>
      <Box flex={1} miw={0}>
        <Text fz={13} truncate title={name}>
          {name}
        </Text>
        <Text size="xs" c="dimmed">
          {t("clusters.trait", { within: show(within), overall: show(overall) })}
        </Text>
      </Box>
      <Box w={90}>
        <Bar value={deviation} range={[-reach, reach]} tone={deviation < 0 ? "opposed" : undefined} />
      </Box>
    </Group>
  );
}
