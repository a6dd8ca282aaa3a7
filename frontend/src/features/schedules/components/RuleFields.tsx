import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schedule } from "@/features/schedules/api/schedules";

export type Rules = Pick<Schedule, "overlap" | "catch_up" | "notify">;

export const USUAL_RULES: Rules = { overlap: "skip", catch_up: "latest", notify: "owner" };

const OVERLAPS = ["skip", "queue", "replace", "allow"] as const;
const CATCH_UPS = ["latest", "all", "none"] as const;
const AUDIENCES = ["owner", "members"] as const;

export function RuleFields({ rules, onChange }: { rules: Rules; onChange: (rules: Rules) => void }) {
  const { t } = useTranslation();
  return (
    <>
      <Select
        label={t("schedules.overlap")}
        allowDeselect={false}
        data={OVERLAPS.map((value) => ({ value, label: t(`schedules.overlaps.${value}`) }))}
        value={rules.overlap}
        onChange={(overlap) => overlap && onChange({ ...rules, overlap })}
      />
      <Select
        label={t("schedules.catchUp")}
        allowDeselect={false}
        data={CATCH_UPS.map((value) => ({ value, label: t(`schedules.catchUps.${value}`) }))}
        value={rules.catch_up}
        onChange={(catch_up) => catch_up && onChange({ ...rules, catch_up })}
      />
      <Select
        label={t("schedules.notify")}
        allowDeselect={false}
        data={AUDIENCES.map((value) => ({ value, label: t(`schedules.audiences.${value}`) }))}
        value={rules.notify}
        onChange={(notify) => notify && onChange({ ...rules, notify })}
      />
    </>
  );
}
