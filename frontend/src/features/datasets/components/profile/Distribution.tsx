import { Box, Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { useFormat } from "@/lib/useFormat";

import classes from "./profile.module.css";
import { useValueText } from "./useValueText";

const MOST_VALUES = 5;

export function Distribution({ column, rows }: { column: Schemas["ColumnProfile"]; rows: number }) {
  const { t } = useTranslation();
  if (column.histogram) return <Histogram column={column} {...column.histogram} />;
  if (column.missing === rows) return <Text c="dimmed">{t("profile.noValues")}</Text>;
  if (column.top.every(({ count }) => count === 1) && column.distinct > MOST_VALUES)
    return <Text c="dimmed">{t("profile.allDiffer")}</Text>;
  return <TopValues column={column} rows={rows} />;
}

function Histogram({ column, edges, counts }: { column: Schemas["ColumnProfile"] } & Schemas["Histogram"]) {
  const { t } = useTranslation();
  const text = useValueText(column);
  const tallest = Math.max(1, ...counts);
  return (
    <Box w={280}>
      <div className={classes.histogram} role="img" aria-label={t("profile.histogramOf", { name: column.name })}>
        {counts.map((count, index) => (
          <div key={index} title={t("profile.bar", { from: text(edges[index]), to: text(edges[index + 1]), count })}>
            <div style={{ height: `${(100 * count) / tallest}%`, minHeight: count ? 2 : 0 }} />
          </div>
        ))}
      </div>
      <Group justify="space-between" fz={11} c="dimmed" wrap="nowrap">
        <span>{text(column.min ?? edges[0])}</span>
        <span>{text(column.max ?? edges.at(-1))}</span>
      </Group>
    </Box>
  );
}

function TopValues({ column: { top, distinct }, rows }: { column: Schemas["ColumnProfile"]; rows: number }) {
  const { t } = useTranslation();
  const format = useFormat();
  const shown = top.slice(0, MOST_VALUES);
  return (
    <Stack gap={2} w={280}>
      {shown.map(({ value, count }) => (
        <div key={value} className={classes.value} title={`${value}: ${t("datasets.rowCount", { count })}`}>
          <div style={{ width: `${(100 * count) / rows}%` }} />
          <span>{value}</span>
          <span>{format.percent(count / rows)}</span>
        </div>
      ))}
      {distinct > shown.length && (
        <Text fz={11} c="dimmed" px={6}>
          {t("profile.others", { count: distinct - shown.length })}
        </Text>
      )}
    </Stack>
  );
}
