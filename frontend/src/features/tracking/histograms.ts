/** Each step's histogram has edges of its own. A chart over time needs them on one grid. */

import type { Range } from "@/components/chart/scales";

interface Counted {
  edges: number[];
  counts: number[];
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** The share of the values in each of `rows` equal parts of the range. A bin is spread evenly over what it covers. */
export function rebinned({ edges, counts }: Counted, [low, high]: Range, rows: number): number[] {
  const shares = Array<number>(rows).fill(0);
  const total = sum(counts);
  const rowOf = (value: number) => ((value - low) / (high - low)) * rows;
  counts.forEach((count, bin) => {
    const [from, to] = [rowOf(edges[bin]!), rowOf(edges[bin + 1]!)];
    if (count === 0 || to < 0 || from > rows) return;
    const first = Math.min(rows - 1, Math.max(0, Math.floor(from)));
    if (to === from) shares[first]! += count / total;
    for (let row = first; row < Math.min(rows, to) && to > from; row++) {
      shares[row]! += ((count / total) * (Math.min(to, row + 1) - Math.max(from, row))) / (to - from);
    }
  });
  return shares;
}

/** The value below which this share lies. 0 and 1 give the outer edges of the bins that hold anything. */
export function quantile({ edges, counts }: Counted, share: number): number {
  let left = share * sum(counts);
  for (const [bin, count] of counts.entries()) {
    if (count > 0 && left <= count) return edges[bin]! + (left / count) * (edges[bin + 1]! - edges[bin]!);
    left -= count;
  }
  return edges[counts.findLastIndex((count) => count > 0) + 1]!;
}

/** Where each step's column starts and ends: halfway to its neighbours. */
export function columnEdges(steps: number[]): number[] {
  const between = steps.slice(1).map((step, index) => (steps[index]! + step) / 2);
  const [first, last] = [steps[0] ?? 0, steps.at(-1) ?? 0];
  return [2 * first - (between[0] ?? first + 0.5), ...between, 2 * last - (between.at(-1) ?? last - 0.5)];
}
