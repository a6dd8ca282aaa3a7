import { Code, Group, Paper, Select, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { useTimes } from "@/features/schedules/api/schedules";
import { MONTH_DAYS, type Recurrence, REPEATS, toCron, WEEKDAYS } from "@/features/schedules/recurrence";
import { useWording } from "@/features/schedules/useWording";

interface Props {
  recurrence: Recurrence;
  onChange: (recurrence: Recurrence) => void;
  zone: string;
  onZoneChange: (zone: string) => void;
}

export function TimetableFields({ recurrence, onChange, zone, onZoneChange }: Props) {
  const { t } = useTranslation();
  const say = useWording();
  const { repeat } = recurrence;
  const cron = toCron(recurrence);
  const zones = useMemo(() => [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone"), zone])], [zone]);

  function typed(field: "minute" | "time" | "cron") {
    return {
      value: recurrence[field],
      onChange: ({ target }: { target: HTMLInputElement }) => onChange({ ...recurrence, [field]: target.value }),
    };
  }

  function picked(field: "weekday" | "day") {
    return {
      allowDeselect: false,
      value: recurrence[field],
      onChange: (value: string | null) => value && onChange({ ...recurrence, [field]: value }),
    };
  }

  return (
    <>
      <Group grow gap="sm" align="start">
        <Select
          label={t("schedules.repeat")}
          allowDeselect={false}
          data={REPEATS.map((value) => ({ value, label: t(`schedules.repeats.${value}`) }))}
          value={repeat}
          onChange={(next) => next && onChange({ ...recurrence, repeat: next, cron })}
        />
        {repeat === "weekly" && (
          <Select
            label={t("schedules.day")}
            data={WEEKDAYS.map((value) => ({ value, label: say.weekday(value) }))}
            {...picked("weekday")}
          />
        )}
        {repeat === "monthly" && (
          <Select
            label={t("schedules.day")}
            data={MONTH_DAYS.map((value) => ({ value, label: value === "L" ? t("schedules.lastDay") : value }))}
            {...picked("day")}
          />
        )}
        {repeat === "hourly" && (
          <TextInput label={t("schedules.minute")} type="number" min={0} max={59} {...typed("minute")} />
        )}
        {repeat === "custom" && (
          <TextInput label={t("schedules.cron")} placeholder="30 6 * * MON-FRI" autoComplete="off" {...typed("cron")} />
        )}
        {repeat !== "hourly" && repeat !== "custom" && (
          <TextInput label={t("schedules.time")} type="time" {...typed("time")} />
        )}
      </Group>
      <Select
        searchable
        allowDeselect={false}
        label={t("schedules.zone")}
        nothingFoundMessage={t("list.noMatch")}
        data={zones}
        value={zone}
        onChange={(next) => next && onZoneChange(next)}
      />
      <Preview cron={cron} zone={zone} />
    </>
  );
}

function Preview({ cron: typed, zone }: { cron: string; zone: string }) {
  const { t } = useTranslation();
  const say = useWording();
  const [cron] = useDebouncedValue(typed, 300);
  const { data, error, isPlaceholderData } = useTimes(cron, zone);
  if (error) return <ErrorNote error={error} />;
  return (
    <Paper withBorder p="sm" mih={112} role="status" aria-label={t("schedules.nextRuns")}>
      {cron && data && (
        <div style={{ opacity: isPlaceholderData ? 0.5 : 1 }}>
          <Group justify="space-between" align="start" wrap="nowrap" mb={4}>
            <Text fw={540}>{say.timetable(cron, data.description)}</Text>
            <Code flex="none" maw="50%">
              {cron}
            </Code>
          </Group>
          {data.times.slice(0, 3).map((time) => (
            <Text key={time} c="dimmed">
              {say.moment(time, zone)}
            </Text>
          ))}
        </div>
      )}
    </Paper>
  );
}
