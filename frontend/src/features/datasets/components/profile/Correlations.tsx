import { Box, Group, Stack, Text, Title, VisuallyHidden } from "@mantine/core";
import { IconChartDots } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { useProfile } from "@/features/datasets/api/datasets";
import type { VersionProps } from "@/features/datasets/kinds";

import classes from "./profile.module.css";

const MOST_WITH_FIGURES = 13;

export function Correlations({ dataset, version }: VersionProps) {
  const { t } = useTranslation();
  return (
    <Loaded query={useProfile(dataset.id, version.number)}>
      {({ correlations }) =>
        correlations.columns.length < 2 ? (
          <Empty icon={IconChartDots} color="gray" title={t("profile.noPairs")} text={t("profile.noPairsText")} />
        ) : (
          <Group p="md" align="flex-start" justify="space-between" wrap="nowrap" gap="xl">
            <Box style={{ overflowX: "auto" }} tabIndex={0}>
              <Matrix {...correlations} />
            </Box>
            <Stack w={290} flex="none" gap={6}>
              <Title order={2}>{t("profile.strongest")}</Title>
              <Text size="xs" c="dimmed" mb={4}>
                {t("profile.pearson")} {correlations.approximate && t("profile.fromASample")}
              </Text>
              {correlations.strongest.slice(0, 10).map(({ first, second, value }) => (
                <Group key={JSON.stringify([first, second])} justify="space-between" wrap="nowrap" gap="xs">
                  <Text fz={13} lineClamp={2} style={{ overflowWrap: "anywhere" }} title={`${first} · ${second}`}>
                    {first} · {second}
                  </Text>
                  <Text fz={12} w={46} flex="none" ta="center" bdrs="sm" bg={shade(value)}>
                    {value.toFixed(2)}
                  </Text>
                </Group>
              ))}
            </Stack>
          </Group>
        )
      }
    </Loaded>
  );
}

function Matrix({ columns, matrix }: Schemas["Correlations"]) {
  const figures = columns.length <= MOST_WITH_FIGURES;
  const name = (column: string, scope: string) => (
    <th key={column} scope={scope} title={column}>
      <span>{column}</span>
    </th>
  );
  return (
    <Box
      component="table"
      className={classes.matrix}
      style={{ "--cell": figures ? `${Math.min(56, Math.floor(470 / columns.length))}px` : "18px" }}
    >
      <thead>
        <tr>
          <td />
          {columns.map((column) => name(column, "col"))}
        </tr>
      </thead>
      <tbody>
        {columns.map((row, down) => (
          <tr key={row}>
            {name(row, "row")}
            {matrix[down]?.map((value, across) => {
              const text = value?.toFixed(2).replace(/^-(0.00)/, "$1") ?? "–";
              return (
                <td
                  key={across}
                  title={`${row} · ${columns[across]}: ${text}`}
                  style={{ background: shade(value ?? 0) }}
                >
                  {figures ? text : <VisuallyHidden>{text}</VisuallyHidden>}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </Box>
  );
}

function shade(value: number): string {
  const colour = value < 0 ? "var(--mantine-color-orange-6)" : "var(--mantine-primary-color-5)";
  return `color-mix(in srgb, ${colour} ${Math.round(4 + 62 * Math.abs(value))}%, transparent)`;
}
