import { Box, Button, Group, Stack, Table, Text, Textarea } from "@mantine/core";
import { getHotkeyHandler } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { Section } from "@/components/Section";
import { useFirstRows } from "@/features/connections/api/contents";

import { Entries, type Entry } from "./Entries";
import { ImportButton } from "./ImportButton";

export function DatabaseBrowser({ connectionId }: { connectionId: string }) {
  const { t } = useTranslation();
  const [table, setTable] = useState<Entry>();
  const [query, setQuery] = useState("");
  const rows = useFirstRows(connectionId);
  const blank = !query.trim();
  const preview = () => blank || rows.mutate({ query });

  function open(entry: Entry) {
    setTable(entry);
    setQuery(`SELECT * FROM ${entry.path}`);
    rows.mutate({ path: entry.path });
  }

  return (
    <Box display="grid" style={{ gridTemplateColumns: "300px minmax(0, 1fr)", gap: "var(--mantine-spacing-md)" }}>
      <Section flush title={t("connections.tables")}>
        <Entries connectionId={connectionId} searchLabel={t("list.search")} chosen={table?.path} onOpen={open} />
      </Section>
      <Section title={t("connections.query")} description={t("connections.queryText")}>
        <Stack gap="sm">
          <Textarea
            aria-label="SQL"
            placeholder="SELECT …"
            rows={4}
            resize="vertical"
            spellCheck={false}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
            value={query}
            onChange={(event) => setQuery(event.target.value)}
            onKeyDown={getHotkeyHandler([["mod+Enter", preview]])}
          />
          <Group gap="xs">
            <Button variant="default" loading={rows.isPending} disabled={blank} onClick={preview}>
              {t("connections.preview")}
            </Button>
            <ImportButton
              connectionId={connectionId}
              selection={{ query }}
              name={table?.name.split(".").pop() ?? ""}
              disabled={blank}
            >
              {t("connections.importTitle")}
            </ImportButton>
          </Group>
          <ErrorNote error={rows.error} />
          {rows.data && <FirstRows {...rows.data} />}
        </Stack>
      </Section>
    </Box>
  );
}

function FirstRows({ columns, rows }: Schemas["FirstRowsOut"]) {
  const { t } = useTranslation();
  return (
    <div>
      <Table.ScrollContainer minWidth={0} maxHeight={280} type="native" tabIndex={0}>
        <Table stickyHeader fz="xs" verticalSpacing={4} style={{ whiteSpace: "pre" }}>
          <Table.Thead>
            <Table.Tr>
              {columns.map((name) => (
                <Table.Th key={name}>{name}</Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row, number) => (
              <Table.Tr key={number}>
                {row.map((cell, column) => (
                  <Table.Td
                    key={column}
                    c={cell === null ? "dimmed" : undefined}
                    fs={cell === null ? "italic" : undefined}
                  >
                    {cell ?? "NULL"}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
      <Text size="xs" c="dimmed" mt={6}>
        {rows.length ? t("connections.firstRows", { count: rows.length }) : t("connections.noRows")}
      </Text>
    </div>
  );
}
