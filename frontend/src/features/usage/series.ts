type Value = number | null;

/** Two points for each interval, so that its mean is drawn over its whole length and a lone one still shows. */
export function steps(starts: number[], length: number, values: Value[]): [number, Value][] {
  return starts.flatMap((start, index): [number, Value][] => [
    [start, values[index] ?? null],
    // Just short of the next start, so that the point nearest to the pointer is one of this interval's.
    [start + length - 1, values[index] ?? null],
  ]);
}

/** The height of each layer's top, when each lies on those before it. */
export function stacked(layers: Value[][]): Value[][] {
  let below: Value[] = [];
  return layers.map(
    (layer) => (below = layer.map((value, index) => (value === null ? null : value + (below[index] ?? 0)))),
  );
}

/** The start and end of each run of intervals that were not observed. */
export function gaps(starts: number[], length: number, observed: boolean[]): [number, number][] {
  const found: [number, number][] = [];
  starts.forEach((start, index) => {
    if (observed[index]) return;
    const last = found.at(-1);
    if (last?.[1] === start) last[1] += length;
    else found.push([start, start + length]);
  });
  return found;
}

export function sum(values: Value[]): number {
  return values.reduce<number>((total, value) => total + (value ?? 0), 0);
}
