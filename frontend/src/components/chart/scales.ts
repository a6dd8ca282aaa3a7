/** Axes worked out here and not by ECharts, so that what lies over a chart knows where each value is drawn. */

export type Range = readonly [number, number];

export interface Scale {
  /** The ends, as `place` gives them. */
  ends: Range;
  ticks: number[];
  /** Where a value lies on the axis. NaN where it has no place, as 0 on a log scale. */
  place: (value: number) => number;
}

const TICKS = 5;
const SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
const same = (value: number) => value;

/** The least and the greatest of the finite values. */
export function extent(values: Iterable<number>): Range | null {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : null;
}

/** 1, 2 or 5 times a power of ten, which cuts the range into at most `TICKS` parts. */
function roundStep([low, high]: Range): number {
  const rough = high / TICKS - low / TICKS;
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough * (1 - 1e-9)) ?? 10);
}

function multiples([low, high]: Range, step: number): number[] {
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * step).toPrecision(15)));
}

/** A range too narrow to draw is opened around its middle. */
function opened([low, high]: Range): Range {
  if (high - low > Math.max(Math.abs(high) * 1e-12, 1e-300)) return [low, high];
  const margin = Math.abs(high) > 1e-290 ? Math.abs(high) / 10 : 1;
  return [low - margin, high + margin];
}

function padded([low, high]: Range): Range {
  const margin = high / 25 - low / 25;
  return [low === 0 ? 0 : Math.max(low - margin, -Number.MAX_VALUE), Math.min(high + margin, Number.MAX_VALUE)];
}

export function linearScale(range: Range): Scale {
  const ends = padded(opened(range));
  return { ends, ticks: multiples(ends, roundStep(ends)), place: same };
}

/** For values above 0. Ticks are powers of ten, with 2 and 5 between them if there is room. */
export function logScale(range: Range): Scale {
  const [low, high] = opened([Math.log10(range[0]), Math.log10(range[1])]);
  const ends: Range = [low - (high - low) / 25, high + (high - low) / 25];
  const place = (value: number) => (value > 0 ? Math.log10(value) : NaN);
  const power = (exponent: number, factor = 1) => Number(`${factor}e${exponent}`);
  if (high - low > 2.2) {
    return { ends, place, ticks: multiples(ends, Math.max(1, roundStep(ends))).map((exponent) => power(exponent)) };
  }
  const shown: Range = [10 ** ends[0], 10 ** ends[1]];
  const ticks = multiples([Math.floor(ends[0]), ends[1]], 1)
    .flatMap((exponent) => [1, 2, 5].map((factor) => power(exponent, factor)))
    .filter((tick) => tick >= shown[0] && tick <= shown[1]);
  return { ends, place, ticks: ticks.length >= 3 ? ticks : multiples(shown, roundStep(shown)) };
}

/** An x axis, which ends where its data does. */
export function spanScale([from, to]: Range, unit: "steps" | "seconds"): Scale {
  const ends: Range = to > from ? [from, to] : [from - 1, to + 1];
  const round = roundStep(ends);
  const rough = (ends[1] - ends[0]) / TICKS;
  const onTheClock = rough < 1 ? round : (SECONDS.find((step) => step >= rough) ?? Math.ceil(rough / 86_400) * 86_400);
  return { ends, ticks: multiples(ends, unit === "steps" ? Math.max(1, round) : onTheClock), place: same };
}

/** How far along the axis a value lies, from 0 to 1. */
export function share({ ends: [low, high], place }: Scale, value: number): number {
  return (place(value) / 2 - low / 2) / (high / 2 - low / 2);
}

/** The position of the sorted value that is closest to `target`, or -1 if there is none. */
export function nearest(sorted: readonly number[], target: number): number {
  let [low, high] = [0, sorted.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! <= target) low = middle;
    else high = middle;
  }
  return high > 0 && target - sorted[low]! < sorted[high]! - target ? low : high;
}

/** The shortest labels that still tell the ticks apart. */
export function tickLabels(ticks: number[], locale: string): string[] {
  const sizes = extent(ticks.filter((tick) => tick !== 0).map(Math.abs)) ?? [1, 1];
  if (sizes[0] < 1e-4 || sizes[1] >= 1e15) return ticks.map((tick) => (tick === 0 ? "0" : tick.toExponential()));
  const written = (notation: "compact" | "standard") =>
    ticks.map((tick) => tick.toLocaleString(locale, { notation, maximumSignificantDigits: 15 }));
  const compact = written("compact");
  return sizes[1] >= 10_000 && compact.every((label) => label.length <= 5) ? compact : written("standard");
}
