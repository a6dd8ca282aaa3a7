import { Badge, Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

interface Props {
  /** In days; 0 is for ever. */
  choices: number[];
  value: number;
  onChange: (days: number) => void;
}

export function LifetimeSelect({ choices, value, onChange }: Props) {
  const { t } = useTranslation();
  const label = (count: number) => (count ? t("auth.inDays", { count }) : t("common.never"));
  return (
    <Select
      allowDeselect={false}
      label={t("auth.expires")}
      data={choices.map((days) => ({ value: String(days), label: label(days) }))}
      value={String(value)}
      onChange={(days) => onChange(Number(days))}
    />
  );
}

export function Expiry({ time }: { time: string | null }) {
  const { t } = useTranslation();
  const format = useFormat();
  const now = useNow(30_000);
  if (!time) return t("common.never");
  if (Date.parse(time) <= now) return <Badge color="red">{t("auth.expired")}</Badge>;
  return <time dateTime={time}>{format.dateTime(time)}</time>;
}
