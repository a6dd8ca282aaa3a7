import { Button, Checkbox, Popover, ScrollArea, Stack, Text } from "@mantine/core";
import { IconColumns3 } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { allColumns } from "@/features/tracking/columns";
import { SearchInput } from "@/features/tracking/components/SearchInput";
import type { RunView } from "@/features/tracking/useRunView";

import { useColumnName } from "./useColumnName";

const MOST_LISTED = 150;

export function ColumnsButton({ view: { keys, columns, setColumns } }: { view: RunView }) {
  const { t } = useTranslation();
  const nameOf = useColumnName();
  const [search, setSearch] = useState("");
  const matching = [...new Set([...(keys ? allColumns(keys) : []), ...columns])].filter((column) =>
    nameOf(column).toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <Popover position="bottom-end" shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button variant="default" size="xs" leftSection={<IconColumns3 size={15} />}>
          {t("tracking.columns")}
        </Button>
      </Popover.Target>
      <Popover.Dropdown p="sm">
        <Stack gap="xs" w={300}>
          <SearchInput w="100%" size="xs" hint={t("tracking.findColumn")} value={search} onChange={setSearch} />
          <ScrollArea.Autosize mah={300} type="auto">
            <Stack gap={7}>
              {matching.slice(0, MOST_LISTED).map((column) => (
                <Checkbox
                  key={column}
                  size="xs"
                  label={nameOf(column)}
                  style={{ overflowWrap: "anywhere" }}
                  checked={columns.includes(column)}
                  onChange={({ target }) =>
                    setColumns(target.checked ? [...columns, column] : columns.filter((each) => each !== column))
                  }
                />
              ))}
              <Text size="xs" c="dimmed">
                {matching.length === 0 && t("list.noMatch")}
                {matching.length > MOST_LISTED && t("tracking.searchForMore", { more: matching.length - MOST_LISTED })}
              </Text>
            </Stack>
          </ScrollArea.Autosize>
          <Button variant="subtle" size="compact-xs" onClick={() => setColumns(null)}>
            {t("tracking.resetColumns")}
          </Button>
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}
