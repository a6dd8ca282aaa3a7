import { Box, Group, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ColumnType } from "@/components/ColumnType";
import { DataTable } from "@/components/DataTable";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { useProfile } from "@/features/datasets/api/datasets";
import { Warnings } from "@/features/datasets/components/Warnings";
import type { VersionProps } from "@/features/datasets/kinds";
import { PAGE_SIZE, useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

import { Distribution } from "./Distribution";
import { useValueText } from "./useValueText";

type Column = Schemas["ColumnProfile"];

const about = (estimated: boolean) => (estimated ? "≈ " : "");

export function Profile({ dataset, version }: VersionProps) {
  const { t } = useTranslation();
  return (
    <Loaded query={useProfile(dataset.id, version.number)}>
      {(profile) => (
        <>
          <Stack p="md" gap="md">
            <Totals profile={profile} />
            <Warnings title={t("profile.findings")} messages={profile.warnings.map(({ message }) => message)} />
          </Stack>
          <Columns profile={profile} />
        </>
      )}
    </Loaded>
  );
}

function Totals({ profile: { rows, columns, ...profile } }: { profile: Schemas["Profile"] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const share = (count: number, of: number) => format.count(count) + (count ? ` (${format.percent(count / of)})` : "");
  const missing = columns.reduce((sum, column) => sum + column.missing, 0);
  const totals = [
    [t("datasets.rows"), format.count(rows)],
    [t("datasets.columns"), format.count(columns.length)],
    [t("profile.missingCells"), share(missing, rows * columns.length)],
    [t("profile.duplicates"), about(profile.duplicates_approximate) + share(profile.duplicate_rows, rows)],
  ];
  return (
    <>
      <SimpleGrid cols={4} component="dl" m={0}>
        {totals.map(([label, value]) => (
          <div key={label}>
            <Text component="dt" size="xs" c="dimmed">
              {label}
            </Text>
            <Text component="dd" fz={20} fw={600}>
              {value}
            </Text>
          </div>
        ))}
      </SimpleGrid>
      {profile.sampled_rows && (
        <Text size="xs" c="dimmed">
          {t("profile.sampled", { rows: profile.sampled_rows })}
        </Text>
      )}
    </>
  );
}

function Columns({ profile: { rows, columns } }: { profile: Schemas["Profile"] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { page, setPage, query } = useListing();
  const [search, setSearch] = useState("");
  const found = columns.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  return (
    <>
      {columns.length > PAGE_SIZE && (
        <TextInput
          type="search"
          w={280}
          mx="md"
          aria-label={t("list.search")}
          placeholder={t("list.search")}
          leftSection={<IconSearch size={15} />}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      <DataTable
        items={found.slice(query.offset, query.offset + query.limit)}
        rowKey={({ name }) => name}
        columns={[
          {
            title: t("common.name"),
            cell: ({ name, type }) => (
              <Box maw={200}>
                <Text fw={540}>{name}</Text>
                <ColumnType type={type} />
              </Box>
            ),
          },
          { title: t("profile.values"), cell: (column) => <Distribution column={column} rows={rows} /> },
          { title: t("profile.statistics"), cell: (column) => <Statistics column={column} /> },
          {
            title: t("datasets.missing"),
            align: "right",
            cell: ({ missing }) => (
              <Text c={missing ? undefined : "dimmed"}>
                {missing ? `${format.count(missing)} (${format.percent(missing / rows)})` : t("common.none")}
              </Text>
            ),
          },
          {
            title: t("datasets.distinct"),
            align: "right",
            cell: ({ distinct, approximate }) => about(approximate.includes("distinct")) + format.count(distinct),
          },
        ]}
      />
      <Pager count={found.length} page={page} onChange={setPage} />
    </>
  );
}

function Statistics({ column }: { column: Column }) {
  const { t } = useTranslation();
  const text = useValueText(column);
  return (["mean", "median", "std"] as const)
    .filter((name) => column[name] != null)
    .map((name) => (
      <Group key={name} justify="space-between" wrap="nowrap" gap="xs" fz={12} maw={170}>
        <Text inherit c="dimmed">
          {t(`profile.${name}`)}
        </Text>
        {about(column.approximate.includes(name)) + text(column[name])}
      </Group>
    ));
}
