import { Table, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { useRows } from "@/features/datasets/api/datasets";
import { isNumeric } from "@/lib/columns";
import { plainText } from "@/lib/format";
import { useListing } from "@/lib/listing";

export function Rows({ datasetId, version }: { datasetId: string; version: Schemas["DatasetVersionOut"] }) {
  const { t } = useTranslation();
  const { page, setPage, query } = useListing();
  const rows = useRows(datasetId, { version: version.number, limit: query.limit, offset: query.offset });
  const align = (column: Schemas["Column"]) => (isNumeric(column) ? "right" : undefined);
  return (
    <Loaded query={rows}>
      {({ items, count }) => (
        <>
          <Table.ScrollContainer minWidth={0} type="native" tabIndex={0}>
            <Table verticalSpacing={4} horizontalSpacing="sm" fz={13} highlightOnHover style={{ whiteSpace: "nowrap" }}>
              <Table.Thead>
                <Table.Tr>
                  <Table.Th w={1} ta="right" pl="md">
                    #
                  </Table.Th>
                  {version.columns.map((column) => (
                    <Table.Th key={column.name} ta={align(column)} py={8}>
                      <Text inherit c="var(--mantine-color-text)" fw={600}>
                        {column.name}
                      </Text>
                      <Text fz={11}>{t(`types.${column.type}`)}</Text>
                    </Table.Th>
                  ))}
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {items.map((row, index) => (
                  <Table.Tr key={index}>
                    <Table.Td c="dimmed" ta="right" pl="md">
                      {query.offset + index + 1}
                    </Table.Td>
                    {version.columns.map((column) => (
                      <Cell key={column.name} value={row[column.name]} align={align(column)} />
                    ))}
                  </Table.Tr>
                ))}
              </Table.Tbody>
            </Table>
          </Table.ScrollContainer>
          <Pager count={count} page={page} onChange={setPage} />
        </>
      )}
    </Loaded>
  );
}

const CLIPPED = { maxWidth: 360, overflow: "hidden", textOverflow: "ellipsis" };

function Cell({ value, align }: { value: unknown; align?: "right" }) {
  const { t } = useTranslation();
  const text = plainText(value);
  return value == null ? (
    <Table.Td ta={align} c="dimmed" fs="italic">
      {t("datasets.missingValue")}
    </Table.Td>
  ) : (
    <Table.Td ta={align} style={CLIPPED} title={text.length > 40 ? text : undefined}>
      {text}
    </Table.Td>
  );
}
