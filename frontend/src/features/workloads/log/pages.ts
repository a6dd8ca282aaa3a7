/** The page holds three pages of a log's lines at a time, however many millions there are. */
export const PAGE = 250;

const HELD = 3;

export function pageOf(line: number): number {
  return Math.floor((line - 1) / PAGE);
}

/** A page with its neighbours, or for null the last ones. */
export function pagesAround(page: number | null, lineCount: number): number[] {
  const pages = Math.ceil(lineCount / PAGE);
  const first = Math.max(0, Math.min((page ?? Infinity) - 1, pages - HELD));
  return Array.from({ length: Math.min(HELD, pages) }, (_, index) => first + index);
}

/** The line that lies this far through the log, from 0 to 1. */
export function lineAt(fraction: number, lineCount: number): number {
  return 1 + Math.round(fraction * Math.max(0, lineCount - 1));
}
