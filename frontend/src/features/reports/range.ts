/** The narrowest scale that holds zero and every value with its spread. */
export function rangeOf(values: [value: number, spread?: number][]): [number, number] {
  const ends = values.flatMap(([value, spread = 0]) => [value - spread, value + spread]);
  return [Math.min(0, ...ends), Math.max(0, ...ends)];
}
