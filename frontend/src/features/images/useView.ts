import { useDebouncedValue } from "@mantine/hooks";
import { useSearchParams } from "react-router";

import type { Filter, GalleryQuery } from "./api/gallery";

export const GALLERY_PAGE = 48;

const SPLITS = ["train", "validation", "test"] as const;

export type View = ReturnType<typeof useView>;

function whole(text: string | null, least: number): number | undefined {
  const number = /^-?\d{1,7}$/.test(text ?? "") ? Number(text) : NaN;
  return number >= least ? number : undefined;
}

/** The gallery's filters, its page and the image that is open, kept in the address. */
export function useView() {
  const [params, setParams] = useSearchParams();
  const search = params.get("search") ?? "";
  const [settled] = useDebouncedValue(search, 200);
  const page = whole(params.get("page"), 1) ?? 1;
  const filter: Filter = {
    label: whole(params.get("class"), -1),
    split: SPLITS.find((split) => split === params.get("split")),
    search: settled,
  };

  function update(changes: Record<string, string | number | null | undefined>, replace = false) {
    const merged = Object.entries({ ...Object.fromEntries(params), ...changes });
    const next = merged.flatMap(([name, value]) => (value == null || value === "" ? [] : [[name, String(value)]]));
    setParams(Object.fromEntries(next) as Record<string, string>, { replace });
  }

  return {
    filter,
    search,
    page,
    image: whole(params.get("image"), 0),
    query: { ...filter, limit: GALLERY_PAGE, offset: (page - 1) * GALLERY_PAGE } satisfies GalleryQuery,
    setLabel: (label: number | undefined) => update({ class: label, page: null }),
    setSplit: (split: string | null) => update({ split, page: null }),
    setSearch: (text: string) => update({ search: text, page: null }, true),
    setPage: (number: number, replace = false) => update({ page: number > 1 ? number : null }, replace),
    setImage: (position: number | undefined) => update({ image: position }, true),
  };
}
