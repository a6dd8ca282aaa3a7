import { Paper, Stack } from "@mantine/core";
import { type Icon, IconSearch } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { CardGrid } from "@/features/tracking/components/ChartCard";
import { SearchInput } from "@/features/tracking/components/SearchInput";
import { type Listing, PAGE_SIZE } from "@/lib/listing";

interface Props<T> {
  listing: Listing;
  query: UseQueryResult<{ items: T[]; count: number }>;
  empty: { icon: Icon; title: string; text: string };
  card: (item: T) => ReactNode;
}

/** A searchable, paged grid of cards. */
export function Gallery<T>({ listing, query, empty, card }: Props<T>) {
  const { t } = useTranslation();
  const unfiltered = !listing.search && !listing.query.search && !query.isPlaceholderData;
  if (unfiltered && query.data?.count === 0) return <Empty color="gray" {...empty} />;
  return (
    <Stack gap="sm">
      <SearchInput size="xs" hint={t("list.search")} value={listing.search} onChange={listing.setSearch} />
      <Loaded query={query}>
        {({ items, count }) => (
          <>
            {count === 0 && (
              <Empty icon={IconSearch} color="gray" title={t("list.noMatch")} text={t("list.noMatchText")} />
            )}
            <CardGrid>{items.map(card)}</CardGrid>
            <Paper hidden={count <= PAGE_SIZE}>
              <Pager count={count} page={listing.page} onChange={listing.setPage} />
            </Paper>
          </>
        )}
      </Loaded>
    </Stack>
  );
}
