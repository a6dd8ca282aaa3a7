import { useEffect, useMemo } from "react";

import { type LogSearch, type LogSource, useLogSearch } from "@/features/workloads/api/log";

const AHEAD = 100;

/** A search's matches so far. It goes on by itself until it is well ahead of the match on the marked line. */
export function useMatches(source: LogSource, search: LogSearch, line: number | null) {
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = useLogSearch(source, search);
  const matches = useMemo(() => data?.pages.flatMap((page) => page.matches) ?? [], [data]);
  const place = matches.findIndex((match) => match.line === line);
  const wanting = hasNextPage && !error && matches.length < Math.max(AHEAD, place + AHEAD / 2);
  useEffect(() => {
    if (wanting && !isFetching) void fetchNextPage();
  }, [wanting, isFetching, fetchNextPage, data]);

  const last = data?.pages.at(-1);
  const reached = last?.cursor == null ? null : last.cursor / last.size;
  return {
    matches,
    place,
    error,
    complete: data !== undefined && !hasNextPage,
    searching: isFetching || wanting,
    progress: reached === null ? 0 : search.backwards ? 1 - reached : reached,
    /** The log's size when it was searched. */
    size: last?.size ?? 0,
    findMore: () => void fetchNextPage({ cancelRefetch: false }),
    again: () => void refetch(),
  };
}

export type Matches = ReturnType<typeof useMatches>;
