import { Badge, Table, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ColumnType } from "@/components/ColumnType";
import { plainText } from "@/lib/format";

type Shown = Schemas["ShownTable"];
type Column = Shown["columns"][number];

const CLIPPED = { maxWidth: 320, overflow: "hidden", textOverflow: "ellipsis" };

const alignOf = ({ type }: Column) => (type === "integer" || type === "number" ? "right" : undefined);

export function PreviewTable({ table: { columns, rows }, label }: { table: Shown; label: string }) {
  return (
    <Table.ScrollContainer minWidth={0} type="native" tabIndex={0}>
      <Table
        aria-label={label}
        verticalSpacing={3}
        horizontalSpacing="sm"
        fz={13}
        highlightOnHover
        style={{ whiteSpace: "nowrap" }}
      >
        <Table.Thead>
          <Table.Tr>
            {columns.map((column) => (
              <Table.Th key={column.name} ta={alignOf(column)} py={6}>
                <Text inherit c="var(--mantine-color-text)" fw={600} mb={2} style={CLIPPED} title={column.name}>
                  {column.name}
                </Text>
                <Kind column={column} />
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr key={index}>
              {columns.map((column, place) => (
                <Cell key={column.name} column={column} value={row[place]} />
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

function Kind({ column: { type, shape } }: { column: Column }) {
  const { t } = useTranslation();
  if (!shape) return <ColumnType type={type as Schemas["Column"]["type"]} />;
  return (
    <Badge color="pink" miw="max-content">
      {t(`preview.blocks.${type as "sparse" | "tokens" | "image"}`)} {shape.join("×")}
    </Badge>
  );
}

function Cell({ column, value }: { column: Column; value: unknown }) {
  const { t } = useTranslation();
  const text = plainText(value);
  if (value == null) {
    return (
      <Table.Td ta={alignOf(column)} c="dimmed" fs="italic">
        {t("datasets.missingValue")}
      </Table.Td>
    );
  }
  if (column.type === "image" && text.startsWith("data:image/")) {
    return (
      <Table.Td>
        <img src={text} alt={column.name} height={40} style={{ display: "block", borderRadius: 3 }} />
      </Table.Td>
    );
  }
  // A computed number has sixteen digits, of which the last ten tell a reader nothing.
  const long = typeof value === "number" && !Number.isInteger(value) && text.length > 10;
  const short = long ? String(Math.abs(value) < 1 ? Number(value.toPrecision(5)) : Number(value.toFixed(5))) : text;
  return (
    <Table.Td ta={alignOf(column)} style={CLIPPED} title={long || text.length > 40 ? text : undefined}>
      {short}
    </Table.Td>
  );
}
