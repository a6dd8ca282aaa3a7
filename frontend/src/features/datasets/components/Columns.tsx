import { Group, Progress, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ColumnType } from "@/components/ColumnType";
import { DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

export function Columns({ version: { columns, rows } }: { version: Schemas["DatasetVersionOut"] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { page, setPage, query } = useListing();
  return (
    <>
      <DataTable
        items={columns.slice(query.offset, query.offset + query.limit)}
        rowKey={(column) => column.name}
        columns={[
          { title: t("common.name"), cell: ({ name }) => <Text fw={540}>{name}</Text> },
          { title: t("common.type"), cell: ({ type }) => <ColumnType type={type} /> },
          {
            title: t("datasets.missing"),
            cell: ({ missing }) =>
              missing === 0 ? (
                <Text c="dimmed">{t("common.none")}</Text>
              ) : (
                <Group gap="sm">
                  <Progress aria-hidden w={80} size="sm" color="orange" value={Math.max(2, (100 * missing) / rows)} />
                  {`${format.count(missing)} (${format.percent(missing / rows)})`}
                </Group>
              ),
          },
          { title: t("datasets.distinct"), align: "right", cell: ({ distinct }) => format.count(distinct) },
        ]}
      />
      <Pager count={columns.length} page={page} onChange={setPage} />
    </>
  );
}
