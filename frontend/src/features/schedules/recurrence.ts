export const REPEATS = ["hourly", "daily", "weekdays", "weekly", "monthly", "custom"] as const;
/** As cron numbers them, from Monday. */
export const WEEKDAYS = ["1", "2", "3", "4", "5", "6", "0"];
/** The days that every month has, and its last. */
export const MONTH_DAYS = [...Array.from({ length: 28 }, (_, index) => String(index + 1)), "L"];

/** The fields of a form that writes the usual cron expressions. Each `repeat` reads only some of them. */
export interface Recurrence {
  repeat: (typeof REPEATS)[number];
  minute: string;
  /** HH:MM, or empty while it is being typed. */
  time: string;
  weekday: string;
  day: string;
  cron: string;
}

/** Empty while a field that it needs is. */
export function toCron({ repeat, minute, time, weekday, day, cron }: Recurrence): string {
  if (repeat === "custom") return cron.trim();
  if (repeat === "hourly") return minute && `${minute} * * * *`;
  const days = { daily: "* * *", weekdays: "* * 1-5", weekly: `* * ${weekday}`, monthly: `${day} * *` }[repeat];
  return time && `${Number(time.slice(3, 5))} ${Number(time.slice(0, 2))} ${days}`;
}

/** Custom, unless the form would write this very expression. */
export function fromCron(cron: string): Recurrence {
  const [minute = "", hour = "", day = "", , weekday = ""] = cron.split(" ");
  const within = (text: string, end: number) => /^\d+$/.test(text) && Number(text) < end;
  const fields: Omit<Recurrence, "repeat"> = {
    minute: within(minute, 60) ? minute : "0",
    time: within(minute, 60) && within(hour, 24) ? `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` : "06:00",
    weekday: WEEKDAYS.includes(weekday) ? weekday : "1",
    day: MONTH_DAYS.includes(day) ? day : "1",
    cron,
  };
  return { ...fields, repeat: REPEATS.find((repeat) => toCron({ ...fields, repeat }) === cron) ?? "custom" };
}
