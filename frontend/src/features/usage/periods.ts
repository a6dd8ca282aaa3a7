export const PERIODS = ["thisMonth", "lastMonth", "week", "thirty", "ninety"] as const;

export type PeriodName = (typeof PERIODS)[number];

export interface Period {
  since: string;
  until: string;
}

/** The first and last day of a named period, in UTC like the ledger's days. */
export function periodOf(name: PeriodName, now: number): Period {
  const date = new Date(now);
  const today = date.getUTCDate();
  const day = (ofMonth: number, monthsBack = 0) =>
    new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() - monthsBack, ofMonth)).toISOString().slice(0, 10);
  if (name === "lastMonth") return { since: day(1, 1), until: day(0) };
  const length = { thisMonth: today, week: 7, thirty: 30, ninety: 90 }[name];
  return { since: day(today - length + 1), until: day(today) };
}
