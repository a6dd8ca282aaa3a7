import { useEffect, useEffectEvent, useRef, useState } from "react";

import type { Gallery } from "./api/gallery";
import { type Cursor, indexOf, moved, START } from "./cursor";
import { GALLERY_PAGE, type View } from "./useView";

export type Browsing = ReturnType<typeof useBrowsing>;

/** The image that the keyboard is on, and whether it is shown large. `stale` says that another page is on its way. */
export function useBrowsing(view: View, gallery: Gallery, stale: boolean) {
  const place = (page: number) => JSON.stringify([view.filter, page]);
  // A cursor belongs to one page under one filter. Anywhere else the first image has it.
  // While the page turns, `at` holds the new page and then the old one.
  const [placed, setPlaced] = useState<{ cursor: Cursor; at: string[] }>({
    cursor: { position: view.image ?? 0 },
    at: [place(view.page)],
  });
  if (placed.at.length > 1 && placed.at[0] === place(view.page)) setPlaced({ ...placed, at: placed.at.slice(0, 1) });
  const [large, setLarge] = useState(view.image !== undefined);
  const grid = useRef<HTMLDivElement>(null);

  const positions = gallery.items.map((item) => item.position);
  const more = { before: view.page > 1, after: view.page * GALLERY_PAGE < gallery.count };
  const found = indexOf(positions, placed.at.includes(place(view.page)) ? placed.cursor : START);
  const turning = stale || placed.at[1] === place(view.page);
  const index = found < 0 && !turning ? positions.length - 1 : found;
  const current = gallery.items[index];

  function setCursor(cursor: Cursor, turn = 0) {
    setPlaced({ cursor, at: turn ? [place(view.page + turn), place(view.page)] : [place(view.page)] });
    if (turn) view.setPage(view.page + turn);
  }

  function step(steps: number, from = index) {
    if (from < 0) return;
    const { cursor, turn } = moved(positions, from, steps, more);
    setCursor(cursor, turn);
  }

  const remember = useEffectEvent((position: number | undefined) => position !== view.image && view.setImage(position));
  const shown = current?.position;
  useEffect(() => {
    if (!large || shown !== undefined) remember(large ? shown : undefined);
  }, [large, shown]);

  /** Whether it has dealt with the key. */
  function onKey({ key }: { key: string }): boolean {
    const columns = large || !grid.current ? 1 : getComputedStyle(grid.current).gridTemplateColumns.split(" ").length;
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
    if (steps) step(steps);
    else if (key === "Enter" && !large) setLarge(current !== undefined);
    else return false;
    return true;
  }

  return { grid, positions, current, large, setLarge, setCursor, step, onKey };
}
