import { useTranslation } from "react-i18next";

import { fromCron } from "./recurrence";

/** Timetables and times in the page's language. */
export function useWording() {
  const { t, i18n } = useTranslation();

  function weekday(number: string): string {
    // 2023 began on a Sunday.
    return new Date(2023, 0, 1 + Number(number)).toLocaleDateString(i18n.language, { weekday: "long" });
  }

  /** `description` is the server's, in English, for the expressions that the form cannot write. */
  function timetable(cron: string, description: string): string {
    const { repeat, minute, time, day, ...fields } = fromCron(cron);
    if (repeat === "custom") return description;
    const kind = repeat === "monthly" && day === "L" ? "monthEnd" : repeat;
    return t(`schedules.said.${kind}`, { minute, time, day, weekday: weekday(fields.weekday) });
  }

  /** As the clocks of `timeZone` show it. */
  function moment(iso: string, timeZone: string): string {
    const date = { weekday: "short", year: "numeric", month: "short", day: "numeric" } as const;
    const options = { ...date, hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
    try {
      return new Date(iso).toLocaleString(i18n.language, { ...options, timeZone });
    } catch {
      // The server may know a zone that this browser does not.
      return new Date(iso).toLocaleString(i18n.language, { ...options, timeZoneName: "short" });
    }
  }

  return { weekday, timetable, moment };
}
