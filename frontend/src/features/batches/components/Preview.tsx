import { Box, Button, Table } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { downloadAddress, useDatasetVersion, useRows } from "@/features/datasets/api/datasets";
import { plainText } from "@/lib/format";
import { useFormat } from "@/lib/useFormat";

const ROWS = 8;
const MOST_COLUMNS = 40;

/** The result's first rows, with the model's columns in front. */
export function Preview({ id, number, kept }: { id: string; number: number; kept: number }) {
  const { t } = useTranslation();
  const format = useFormat();
  const columns = useDatasetVersion(id, number).data?.columns ?? [];
  const shown = [...columns.slice(kept), ...columns.slice(0, kept)].slice(0, MOST_COLUMNS);
  const rows = useRows(id, { version: number, limit: ROWS, offset: 0 });
  return (
    <Section
      flush
      title={t("batches.firstRows")}
      actions={
        <Button
          component="a"
          href={downloadAddress(id, number, "csv")}
          download
          size="compact-sm"
          fz="xs"
          variant="default"
          leftSection={<IconDownload size={14} />}
        >
          {t("batches.download")}
        </Button>
      }
    >
      <Loaded query={rows}>
        {({ items }) => (
          <Box tabIndex={0} style={{ overflowX: "auto" }}>
            <Table horizontalSpacing="md" fz="xs" style={{ whiteSpace: "nowrap" }}>
              <Table.Thead>
                <Table.Tr>
                  {shown.map(({ name }) => (
                    <Table.Th key={name}>{name}</Table.Th>
                  ))}
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {items.map((row, place) => (
                  <Table.Tr key={place}>
                    {shown.map(({ name, type }) => {
                      const value = row[name];
                      return (
                        <Table.Td key={name}>
                          {type === "number" && typeof value === "number"
                            ? format.measure(value)
                            : plainText(value).slice(0, 80)}
                        </Table.Td>
                      );
                    })}
                  </Table.Tr>
                ))}
              </Table.Tbody>
            </Table>
          </Box>
        )}
      </Loaded>
    </Section>
  );
}
