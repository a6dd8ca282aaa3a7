import { useDebouncedValue } from "@mantine/hooks";
import { useSearchParams } from "react-router";

export const PAGE_SIZE = 20;

export interface ListQuery {
  search?: string;
  limit: number;
  offset?: number;
}

export type Listing = ReturnType<typeof useListing>;

/** A list's search text and page number, kept in the address. */
export function useListing() {
  const [params, setParams] = useSearchParams();
  const search = params.get("search") ?? "";
  const page = Math.max(1, Number.parseInt(params.get("page") ?? "", 10) || 1);
  const [settled] = useDebouncedValue(search, 200);

  function update(changes: Record<string, string>, replace: boolean) {
    const next = Object.entries({ ...Object.fromEntries(params), ...changes }).filter(([, value]) => value);
    setParams(next, { replace });
  }

  return {
    search,
    page,
    query: { search: settled, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE } satisfies ListQuery,
    setSearch: (text: string) => update({ search: text, page: "" }, true),
    setPage: (number: number) => update({ page: number > 1 ? String(number) : "" }, false),
  };
}
