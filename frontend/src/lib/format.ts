const MISSING = "–";

const TIME_UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

/** Numbers, sizes and times as one language writes them. */
export function formatters(locale: string) {
  const number = (value: number, options?: Intl.NumberFormatOptions) => value.toLocaleString(locale, options);
  const unit = (value: number, name: string, digits = 0) =>
    number(value, { style: "unit", unit: name, unitDisplay: "narrow", maximumFractionDigits: digits });

  return {
    count: (value: number) => number(value),

    /** Four significant digits, but never at the cost of a whole digit. */
    measure(this: void, value: number | null | undefined): string {
      if (value == null || !Number.isFinite(value)) return MISSING;
      const size = Math.abs(value);
      if (size !== 0 && (size < 1e-4 || size >= 1e12)) return value.toExponential(2);
      return number(value, size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
    },

    /** Three decimals, for scores without a unit. */
    score: (value: number) => number(value, { minimumFractionDigits: 3, maximumFractionDigits: 3 }),

    percent: (fraction: number, digits = 1) => number(fraction, { style: "percent", maximumFractionDigits: digits }),

    bytes(this: void, value: number): string {
      const power = Math.min(4, Math.floor(Math.log10(Math.max(1, value)) / 3));
      const name = ["B", "kB", "MB", "GB", "TB"][power];
      return `${number(value / 1000 ** power, { maximumFractionDigits: 1 })} ${name}`;
    },

    duration(this: void, seconds: number): string {
      if (seconds < 10) return unit(Math.max(0, seconds), "second", 1);
      const whole = Math.round(seconds);
      if (whole < 60) return unit(whole, "second");
      if (whole < 3600) return `${unit(Math.floor(whole / 60), "minute")} ${unit(whole % 60, "second")}`;
      const [hours, minutes] = [unit(Math.floor(whole / 3600), "hour"), Math.floor(whole / 60) % 60];
      return minutes > 0 ? `${hours} ${unit(minutes, "minute")}` : hours;
    },

    dateTime: (iso: string) => new Date(iso).toLocaleString(locale, { dateStyle: "medium", timeStyle: "medium" }),

    /** How long ago, or null within the last minute. */
    ago(this: void, iso: string, now: number): string | null {
      const seconds = (now - Date.parse(iso)) / 1000;
      const largest = TIME_UNITS.find(([, length]) => seconds >= length);
      return largest ? new Intl.RelativeTimeFormat(locale).format(-Math.floor(seconds / largest[1]), largest[0]) : null;
    },
  };
}

/** A table cell or a prediction, exactly as the data holds it. */
export function plainText(value: unknown): string {
  if (value == null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}
