/**
 * Names ranges by their ends, with the fewest digits that tell all the ends apart.
 * The last end lies a hair above the greatest value of the profile, so that value's range may have equal ends.
 */
export function rangeNames(
  ranges: { low?: number | null; high?: number | null }[],
  write: (value: number, digits: number) => string,
): string[] {
  const isNarrow = (low: number, high: number) => high - low <= 5e-7 * Math.abs(high) + 1e-300;
  const wide = ranges.flatMap(({ low, high }) =>
    low == null || high == null || isNarrow(low, high) ? [] : [[low, high]],
  );
  const digits = [3, 4, 5].find((n) => wide.every(([low, high]) => write(low!, n) !== write(high!, n))) ?? 6;
  const end = (value: number) => write(Math.abs(value) < 1e-300 ? 0 : value, digits);
  // A dash beside a minus sign reads badly.
  const between = wide.some(([, high]) => high! < -1e-300) ? "…" : "–";
  return ranges.map(({ low, high }) => {
    if (low == null) return high == null ? "−∞ – ∞" : `< ${end(high)}`;
    if (high == null) return `> ${end(low)}`;
    return isNarrow(low, high) ? end(low) : `${end(low)} ${between} ${end(high)}`;
  });
}
