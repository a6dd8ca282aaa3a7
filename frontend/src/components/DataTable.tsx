import { Table } from "@mantine/core";
import type { ReactNode } from "react";

export interface Column<T> {
  title: string;
  cell: (item: T) => ReactNode;
  align?: "right";
  width?: number;
}

interface Props<T> {
  items: T[];
  columns: Column<T>[];
  rowKey: (item: T) => string | number;
}

export function DataTable<T>({ items, columns, rowKey }: Props<T>) {
  return (
    <Table.ScrollContainer minWidth={0} type="native">
      <Table>
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ title, align, width }) => (
              <Table.Th key={title} ta={align} w={width}>
                {title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item) => (
            <Table.Tr key={rowKey(item)}>
              {columns.map(({ title, align, cell }) => (
                <Table.Td key={title} ta={align} maw={420} style={{ overflowWrap: "break-word" }}>
                  {cell(item)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}
