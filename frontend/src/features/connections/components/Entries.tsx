import { Box, Button, Group, ScrollArea, Text, TextInput, UnstyledButton } from "@mantine/core";
import { useDebouncedValue, useInputState } from "@mantine/hooks";
import { IconEye, IconFile, IconFolder, IconSearch, IconTable } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { useEntries } from "@/features/connections/api/contents";
import { useFormat } from "@/lib/useFormat";

import classes from "./entries.module.css";

export type Entry = Schemas["SourceEntryOut"];

const ICONS = { folder: IconFolder, file: IconFile, table: IconTable, view: IconEye };

interface Props {
  connectionId: string;
  folder?: string;
  searchLabel: string;
  chosen?: string;
  onOpen: (entry: Entry) => void;
  action?: (entry: Entry) => ReactNode;
}

/** A database's tables, or one folder of a bucket. */
export function Entries({ connectionId, folder = "", searchLabel, chosen, onOpen, action }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const [typed, setTyped] = useInputState("");
  const [search] = useDebouncedValue(typed, 300);
  const entries = useEntries(connectionId, folder, search);

  function row(entry: Entry) {
    const Picture = ICONS[entry.type];
    const label = (
      <>
        <Picture size={16} stroke={1.6} />
        <Text span truncate flex={1} title={entry.name}>
          {entry.name}
        </Text>
        <Text span size="xs" c="dimmed">
          {entry.size != null ? format.bytes(entry.size) : entry.rows ? `≈ ${format.count(entry.rows)}` : ""}
        </Text>
      </>
    );
    return (
      <Group component="li" key={entry.path} className={classes.row} data-chosen={entry.path === chosen || undefined}>
        {entry.type === "file" ? (
          <span className={classes.name}>{label}</span>
        ) : (
          <UnstyledButton className={classes.name} onClick={() => onOpen(entry)}>
            {label}
          </UnstyledButton>
        )}
        {action?.(entry)}
      </Group>
    );
  }

  return (
    <>
      <TextInput
        type="search"
        mx="md"
        mb="xs"
        maw={320}
        aria-label={searchLabel}
        placeholder={searchLabel}
        leftSection={<IconSearch size={15} />}
        value={typed}
        onChange={setTyped}
      />
      <Loaded query={entries}>
        {(items) => (
          <ScrollArea.Autosize mah={440} scrollbars="y">
            <Box component="ul" m={0} p={0} pb="xs">
              {items.map(row)}
            </Box>
            {items.length === 0 && (
              <Text c="dimmed" ta="center" pt="md" pb="xl">
                {t(search ? "list.noMatch" : "connections.nothingHere")}
              </Text>
            )}
            {entries.hasNextPage && (
              <Button
                fullWidth
                variant="subtle"
                loading={entries.isFetching}
                onClick={() => void entries.fetchNextPage()}
              >
                {t("connections.more")}
              </Button>
            )}
          </ScrollArea.Autosize>
        )}
      </Loaded>
    </>
  );
}
