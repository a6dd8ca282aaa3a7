import { useSearchParams } from "react-router";

import type { LogSearch } from "@/features/workloads/api/log";

/** The worker, the search and the marked line live in the page's address, so that a link shows the same thing. */
export function useLogAddress() {
  const [params, setParams] = useSearchParams();
  const number = Number(params.get("line"));
  const rank = params.get("rank") ?? "";
  const search: LogSearch = {
    query: params.get("find") ?? "",
    regex: params.has("regex"),
    match_case: params.has("case"),
    backwards: params.has("latest"),
  };

  function change(values: Record<string, string | number | boolean | undefined>) {
    // The router's own copy is that of the last render, which may not have the change before this one yet.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(values)) {
      if (value) next.set(name, value === true ? "1" : String(value));
      else if (value !== undefined) next.delete(name);
    }
    setParams(next, { replace: true, preventScrollReset: true });
  }

  return {
    rank: /^\d{1,3}$/.test(rank) ? Number(rank) : null,
    choose: (rank: number | null) => change({ rank: rank === null ? "" : String(rank), line: 0 }),
    search,
    line: Number.isSafeInteger(number) && number > 0 ? number : null,
    mark: (line: number | null) => change({ line: line ?? 0 }),
    find: ({ query, regex, match_case, backwards }: Partial<LogSearch>) =>
      change({ find: query, regex, case: match_case, latest: backwards, line: 0 }),
  };
}
