/** Where the keyboard is in a page of images, which are in the order of their positions. */

export interface Cursor {
  position: number;
  /** If that image is not on the page, it stands on the one before it, and otherwise on the one after. */
  backwards?: boolean;
}

export const START: Cursor = { position: 0 };

/** The index of the image under the cursor, or -1 while the cursor lies beyond the page. */
export function indexOf(positions: number[], { position, backwards }: Cursor): number {
  return backwards ? positions.findLastIndex((one) => one <= position) : positions.findIndex((one) => one >= position);
}

/** The cursor `steps` images on, and by how many pages the gallery must turn to show it. */
export function moved(
  positions: number[],
  index: number,
  steps: number,
  more: { before: boolean; after: boolean },
): { cursor: Cursor; turn: -1 | 0 | 1 } {
  const target = index + steps;
  const [first, last] = [positions[0]!, positions.at(-1)!];
  if (target < 0 && more.before) return { cursor: { position: first - 1, backwards: true }, turn: -1 };
  if (target >= positions.length && more.after) return { cursor: { position: last + 1 }, turn: 1 };
  return { cursor: { position: positions[Math.min(Math.max(target, 0), positions.length - 1)]! }, turn: 0 };
}

/** The positions from one image to another, in either direction. */
export function between(positions: number[], from: number, to: number): number[] {
  return positions.filter((one) => one >= Math.min(from, to) && one <= Math.max(from, to));
}
