import { keepPreviousData, type QueryClient, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { PAGE, pagesAround } from "@/features/workloads/log/pages";

import { LIVE_INTERVAL } from "./workloads";

export type LogLine = Schemas["LogLineOut"];
export type LogMatch = Schemas["LogMatchOut"];

/** The lines that the page holds, and the extent of the whole log. */
export type LogWindow = Schemas["LogLinesOut"];

/** A workload's log, or with a rank that of one of its workers. */
export interface LogSource {
  workload_id: string;
  rank: number | null;
}

export interface LogSearch {
  query: string;
  regex: boolean;
  match_case: boolean;
  backwards: boolean;
}

function readLines({ workload_id, rank }: LogSource, range: { first?: number; count: number }) {
  const query = { ...range, rank };
  return unwrap(api.GET("/api/v1/workloads/{workload_id}/logs/lines", { params: { path: { workload_id }, query } }));
}

/** A page that has a line after it never changes. The last one is read again whenever the log has grown. */
function readPage(client: QueryClient, source: LogSource, page: number, extent: LogWindow) {
  const [first, count] = [page * PAGE + 1, Math.min(PAGE, extent.line_count - page * PAGE)];
  const complete = first + count <= extent.line_count;
  return client.fetchQuery({
    queryKey: ["logPage", source, page, complete || extent.size],
    queryFn: async () => {
      const lines: LogLine[] = [];
      while (lines.length < count) {
        const more = await readLines(source, { first: first + lines.length, count: count - lines.length });
        if (more.lines.length === 0) break;
        lines.push(...more.lines);
      }
      return lines;
    },
    staleTime: Infinity,
    gcTime: complete ? 20_000 : 5000,
  });
}

/** The lines around a page of the log, or with null those at its end. */
export function useLogWindow(source: LogSource, page: number | null, interval = LIVE_INTERVAL) {
  return useQuery({
    queryKey: ["log", source, page],
    queryFn: async ({ client }): Promise<LogWindow> => {
      const extent = await readLines(source, { count: 0 });
      const pages = pagesAround(page, extent.line_count).map((each) => readPage(client, source, each, extent));
      return { ...extent, lines: (await Promise.all(pages)).flat() };
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state }) => (state.data?.finished ? false : interval),
  });
}

/** Each page is what the server found in a moment, which may be nothing although there is more to search. */
export function useLogSearch({ workload_id, rank }: LogSource, search: LogSearch) {
  return useInfiniteQuery({
    queryKey: ["logSearch", workload_id, rank, search],
    queryFn: ({ pageParam: cursor, signal }) => {
      const params = { path: { workload_id }, query: { ...search, rank, cursor } };
      return unwrap(api.GET("/api/v1/workloads/{workload_id}/logs/search", { params, signal }));
    },
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (last) => last.cursor,
    enabled: search.query !== "",
    staleTime: Infinity,
    gcTime: 0,
  });
}

export function useDeleteLog(workload_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/workloads/{workload_id}/logs", { params: { path: { workload_id } } })),
    meta: { invalidates: ["logPage", "log", "logSearch", "workload"] },
  });
}

export function downloadAddress({ workload_id, rank }: LogSource, compressed = false): string {
  const query = [compressed && "gzip=true", rank !== null && `rank=${rank}`].filter(Boolean).join("&");
  return `/api/v1/workloads/${encodeURIComponent(workload_id)}/logs/download${query && `?${query}`}`;
}
