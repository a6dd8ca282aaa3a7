import { useMemo } from "react";
import { useTranslation } from "react-i18next";

export const SIMULATED = "Simulated";

/** Amounts of hardware, days and kinds of workload, as the dashboards write them. */
export function useAmounts() {
  const { t, i18n } = useTranslation();
  const { language } = i18n;
  return useMemo(() => {
    const [whole, tenths, hundredths] = [0, 1, 2].map(
      (digits) => new Intl.NumberFormat(language, { maximumFractionDigits: digits }),
    ) as [Intl.NumberFormat, Intl.NumberFormat, Intl.NumberFormat];
    const small = new Intl.NumberFormat(language, { maximumSignificantDigits: 2 });
    const fixed = new Intl.NumberFormat(language, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
    const day = new Intl.DateTimeFormat(language, { day: "numeric", month: "short", timeZone: "UTC" });
    const rough = (value: number) => (value < 1 ? small : value < 100 ? tenths : whole).format(value);
    const tiny = (hours: number) => hours > 0 && hours < 0.05 && `<${fixed.format(0.1)}`;
    return {
      /** GPUs and CPUs, exact to a quarter. */
      amount: (value: number) => hundredths.format(value),
      rough,
      hours: (value: number) => tiny(value) || fixed.format(value),
      roughHours: (value: number) => tiny(value) || rough(value),
      gigabytes: (megabytes: number) => `${(megabytes < 102_400 ? tenths : whole).format(megabytes / 1024)} GB`,
      day: (iso: string) => day.format(new Date(iso)),
      model: (name: string) => (name === SIMULATED ? t("resources.simulated") : name),
      kind: (name: string) => t(`jobs.kinds.${name as "run"}`, { defaultValue: name }),
    };
  }, [language, t]);
}
