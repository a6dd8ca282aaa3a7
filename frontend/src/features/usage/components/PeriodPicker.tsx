import { Select, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { type Period, periodOf, PERIODS } from "@/features/usage/periods";
import { useChoice, useParameters } from "@/lib/choice";
import { useNow } from "@/lib/useNow";

const CUSTOM = "custom";

/** The period in the address: `?period=` names one, and `?since=` or `?until=` moves one of its ends. */
export function usePeriod(): Period & { name: string } {
  const [params] = useParameters();
  const [name] = useChoice("period", PERIODS, "thisMonth");
  const named = periodOf(name, useNow(60_000));
  const [since, until] = [params.get("since"), params.get("until")];
  return { name: since || until ? CUSTOM : name, since: since ?? named.since, until: until ?? named.until };
}

export function PeriodPicker() {
  const { t } = useTranslation();
  const [, update] = useParameters();
  const { name, since, until } = usePeriod();
  return (
    <>
      <Select
        w={160}
        aria-label={t("usage.period")}
        allowDeselect={false}
        data={[...PERIODS, CUSTOM as typeof CUSTOM].map((value) => ({ value, label: t(`usage.periods.${value}`) }))}
        value={name}
        onChange={(period) =>
          update(period === CUSTOM ? { period: null, since, until } : { period, since: null, until: null })
        }
      />
      <DayInput label={t("usage.since")} day={since} onChange={(day) => update({ since: day })} />
      <Text c="dimmed" aria-hidden>
        –
      </Text>
      <DayInput label={t("usage.until")} day={until} onChange={(day) => update({ until: day })} />
    </>
  );
}

function DayInput({ label, day, onChange }: { label: string; day: string; onChange: (day: string) => void }) {
  // While a date is typed it is empty, and then in the year 2, 20 and 202. None of those is asked for.
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <TextInput
      type="date"
      w={150}
      aria-label={label}
      value={typed ?? day}
      onBlur={() => setTyped(null)}
      onChange={({ target: { value } }) => {
        setTyped(value);
        if (/^2\d{3}-/.test(value)) onChange(value);
      }}
    />
  );
}
