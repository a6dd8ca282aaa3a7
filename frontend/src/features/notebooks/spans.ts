export const UNITS = { day: 86_400, hour: 3600, minute: 60, second: 1 };
export type Unit = keyof typeof UNITS;

const USUAL = [900, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600, 12 * 3600, 86_400, 3 * 86_400, 7 * 86_400];

/** In the largest unit that divides it. */
export function inUnits(seconds: number): { amount: number; unit: Unit } {
  const unit = (Object.keys(UNITS) as Unit[]).find((each) => seconds % UNITS[each] === 0) ?? "second";
  return { amount: seconds / UNITS[unit], unit };
}

/** Round lengths of time up to the longest that is allowed, which is among them, as are those in `also`. */
export function spansUpTo(longest: number, ...also: number[]): number[] {
  return [...new Set([...USUAL.filter((span) => span < longest), longest, ...also])].sort((a, b) => a - b);
}

/** What is left, rounded down as far as a page that asks every few seconds can keep it true. */
export function roughly(seconds: number): number {
  const step = seconds >= 2 * UNITS.hour ? UNITS.hour : seconds >= 2 * UNITS.minute ? UNITS.minute : 1;
  // An hour that has just begun is still called an hour.
  return Math.max(1, step * Math.floor(seconds / step + (step > 1 ? 0.1 : 0)));
}
