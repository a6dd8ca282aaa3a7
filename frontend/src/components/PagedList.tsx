import { Group, Paper, Text, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";

import type { Listing } from "@/lib/listing";

import { type Column, DataTable } from "./DataTable";
import { Empty } from "./Empty";
import { Loaded } from "./Loaded";
import { Pager } from "./Pager";

interface Props<T> {
  listing: Listing;
  query: UseQueryResult<{ items: T[]; count: number }>;
  columns: Column<T>[];
  /** Shown while the list has never had anything in it. */
  empty?: ReactNode;
  /** For a search that looks at more than names. */
  searchHint?: string;
  /** Controls that stand beside the search box. */
  filters?: ReactNode;
}

/** A searchable, paged table. */
export function PagedList<T extends { id: string | number }>(props: Props<T>) {
  const { listing, query, columns, empty, searchHint, filters } = props;
  const { t } = useTranslation();
  const unfiltered = !listing.search && !listing.query.search && !query.isPlaceholderData;
  if (empty && unfiltered && query.data?.count === 0) return <Paper withBorder>{empty}</Paper>;
  return (
    <Paper withBorder>
      <Group justify="space-between" px="md" pt="sm" pb={4}>
        <Group gap="xs">
          <SearchBox listing={listing} hint={searchHint} />
          {filters}
        </Group>
        <Text size="xs" c="dimmed">
          {query.data && t("list.count", { count: query.data.count })}
        </Text>
      </Group>
      <Loaded query={query}>
        {({ items, count }) => (
          <>
            {count === 0 ? (
              <Empty icon={IconSearch} color="gray" title={t("list.noMatch")} text={t("list.noMatchText")} />
            ) : (
              <DataTable items={items} columns={columns} rowKey={(item) => item.id} />
            )}
            <Pager count={count} page={listing.page} onChange={listing.setPage} />
          </>
        )}
      </Loaded>
    </Paper>
  );
}

export function SearchBox({ listing, hint }: { listing: Listing; hint?: string }) {
  const { t } = useTranslation();
  // The address changes a moment after each key, too late for the caret and for input methods.
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <TextInput
      type="search"
      w={280}
      aria-label={t("list.search")}
      placeholder={hint ?? t("list.search")}
      leftSection={<IconSearch size={15} />}
      value={typed ?? listing.search}
      onBlur={() => setTyped(null)}
      onChange={({ target }) => {
        setTyped(target.value);
        listing.setSearch(target.value);
      }}
    />
  );
}
