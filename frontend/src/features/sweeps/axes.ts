import type { Dimension, Trial } from "./api/sweeps";
import { valueText } from "./rows";

/** One upright line of the parallel coordinates. A share runs from 0 at its foot to 1 at its head. */
export interface Axis {
  /** A dimension's name, or `OBJECTIVE`. */
  key: string;
  /** A trial's number on it: the value itself, or its place among listed values. */
  read: (trial: Trial) => number | null;
  share: (number: number) => number;
  number: (share: number) => number;
  ticks: { number: number; label: string }[];
}

/** For each brushed axis, the lowest and the highest number that it lets through. */
export type Brushes = Map<string, [number, number]>;

// No parameter's name has this character.
export const OBJECTIVE = "@objective";
const MOST_TICKS = 9;
const LOG_FROM_RATIO = 200;

export function axisOf(dimension: Dimension): Axis {
  const { name, values } = dimension;
  const raw = (trial: Trial) => trial.params[name];
  if (!values) {
    const scale = scaled(dimension.low ?? 0, dimension.high ?? 1, dimension.log, dimension.integer);
    return { key: name, read: (trial) => Number(raw(trial)), ...scale };
  }
  const ordered = values.every((value) => typeof value === "number") ? [...values].sort((a, b) => a - b) : values;
  const places = ordered.map((value) => JSON.stringify(value));
  const every = Math.ceil(places.length / MOST_TICKS);
  return {
    ...scaled(0, places.length - 1, false, true),
    key: name,
    read: (trial) => places.indexOf(JSON.stringify(raw(trial))),
    ticks: ordered.flatMap((value, number) => (number % every ? [] : [{ number, label: valueText(value) }])),
  };
}

/** Values that span several powers of ten, as losses do, get a log scale. */
export function objectiveAxis(trials: Trial[]): Axis {
  const values = trials.flatMap(({ value }) => value ?? []);
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const scale = scaled(low, high, wantsLog(values), false);
  return { key: OBJECTIVE, read: ({ value }) => value, ...scale, ticks: values.length ? scale.ticks : [] };
}

export function wantsLog(values: number[]): boolean {
  return Math.min(...values) > 0 && Math.max(...values) / Math.min(...values) > LOG_FROM_RATIO;
}

function scaled(low: number, high: number, log: boolean, whole: boolean): Omit<Axis, "key" | "read"> {
  const [to, from] = log ? [Math.log10, (power: number) => 10 ** power] : [Number, Number];
  const span = to(high) - to(low);
  const share = (number: number) => (span ? (to(number) - to(low)) / span : 0.5);
  // A lone value stands in the middle, and can be brushed like any other.
  const number = (at: number) => (span ? from(to(low) + at * span) : low + at - 0.5);
  const inner = span ? roundNumbers(low, high, log) : [];
  const clear = inner.filter((tick) => share(tick) > 0.08 && share(tick) < 0.92 && (!whole || Number.isInteger(tick)));
  const digits = Math.min(10, 3 + Math.max(0, Math.floor(Math.log10(Math.abs(high) / (high - low || 1)))));
  const ticks = [...new Set([low, ...clear, high])].map((tick) => ({ number: tick, label: short(tick, digits) }));
  return { share, number, ticks };
}

function roundNumbers(low: number, high: number, log: boolean): number[] {
  const between = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, at) => first + at);
  if (log && high / low >= 30) {
    const powers = between(Math.ceil(Math.log10(low)), Math.floor(Math.log10(high)));
    return powers.filter((power) => power % Math.ceil(powers.length / 6) === 0).map((power) => 10 ** power);
  }
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (factor * power) <= 5) ?? 10);
  return between(Math.ceil(low / step), Math.floor(high / step)).map((count) => count * step);
}

export function short(number: number, digits = 4): string {
  const rounded = Number.isInteger(number) && Math.abs(number) < 1e7 ? number : Number(number.toPrecision(digits));
  return rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7)
    ? rounded.toExponential()
    : String(rounded);
}

export function passes(trial: Trial, axes: Axis[], brushes: Brushes): boolean {
  return axes.every((axis) => {
    const [brush, number] = [brushes.get(axis.key), axis.read(trial)];
    return !brush || (number !== null && brush[0] <= number && number <= brush[1]);
  });
}

export function writeBrushes(brushes: Brushes): string {
  return [...brushes].map(([key, ends]) => [key, ...ends.map((end) => Number(end.toPrecision(8)))].join("~")).join(",");
}

export function readBrushes(text: string): Brushes {
  const parts = text.split(",").map((part) => part.split("~"));
  const read = parts.map(([key = "", low, high]): [string, [number, number]] => [key, [Number(low), Number(high)]]);
  return new Map(read.filter(([, [low, high]]) => low <= high));
}
