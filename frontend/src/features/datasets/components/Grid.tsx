import { Group, Pagination, Table, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { isNumeric } from "@/lib/columns";
import { plainText } from "@/lib/format";

type Column = Schemas["Column"];

interface Props {
  columns: Column[];
  rows: Record<string, unknown>[];
  /** Each row's position in its table, from 0. By default they are the first rows. */
  positions?: number[] | null;
  heading: (column: Column) => ReactNode;
  sortOf?: (column: Column) => "ascending" | "descending" | undefined;
  /** Other rows are on their way. */
  stale?: boolean;
}

const COLUMNS_AT_ONCE = 60;
const CLIPPED = { maxWidth: 360, overflow: "hidden", textOverflow: "ellipsis" };

/** Rows of a table. A very wide one is shown some columns at a time. */
export function Grid({ columns, rows, positions, heading, sortOf, stale }: Props) {
  const { t } = useTranslation();
  const [chosen, setPage] = useState(1);
  const pages = Math.ceil(columns.length / COLUMNS_AT_ONCE);
  const page = Math.max(1, Math.min(chosen, pages));
  const first = (page - 1) * COLUMNS_AT_ONCE;
  const shown = columns.slice(first, first + COLUMNS_AT_ONCE);
  const align = (column: Column) => (isNumeric(column) ? "right" : undefined);
  return (
    <>
      {pages > 1 && (
        <Group justify="space-between" px="md" py="xs">
          <Text size="xs" c="dimmed">
            {t("datasets.columnRange", { first: first + 1, last: first + shown.length, total: columns.length })}
          </Text>
          <Pagination size="xs" total={pages} value={page} onChange={setPage} withControls={false} />
        </Group>
      )}
      <Table.ScrollContainer minWidth={0} type="native" tabIndex={0} aria-busy={stale}>
        <Table verticalSpacing={4} horizontalSpacing="sm" fz={13} highlightOnHover style={{ whiteSpace: "nowrap" }}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th w={1} ta="right" pl="md">
                #
              </Table.Th>
              {shown.map((column) => (
                <Table.Th key={column.name} ta={align(column)} py={8} aria-sort={sortOf?.(column)}>
                  {heading(column)}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody opacity={stale ? 0.5 : undefined}>
            {rows.map((row, index) => (
              <Table.Tr key={index}>
                <Table.Td c="dimmed" ta="right" pl="md">
                  {(positions?.[index] ?? index) + 1}
                </Table.Td>
                {shown.map((column) => (
                  <Cell key={column.name} value={row[column.name]} align={align(column)} />
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
    </>
  );
}

export function ColumnName({ name }: { name: string }) {
  return (
    <Text inherit c="var(--mantine-color-text)" fw={600} style={CLIPPED} title={name.length > 40 ? name : undefined}>
      {name}
    </Text>
  );
}

function Cell({ value, align }: { value: unknown; align?: "right" }) {
  const { t } = useTranslation();
  const text = plainText(value);
  return value == null ? (
    <Table.Td ta={align} c="dimmed" fs="italic">
      {t("datasets.missingValue")}
    </Table.Td>
  ) : (
    <Table.Td ta={align} style={CLIPPED} title={text.length > 40 ? text.slice(0, 2000) : undefined}>
      {text.slice(0, 200)}
    </Table.Td>
  );
}
