import { Code, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { ArgumentList } from "@/features/parameters/components/ArgumentList";
import type { Schedule } from "@/features/schedules/api/schedules";
import { gpuAmount } from "@/features/workloads/choice";

export function Settings({ schedule }: { schedule: Schedule }) {
  const { t } = useTranslation();
  const { revision, declared, hardware } = schedule;
  const values = { ...Object.fromEntries(declared.map((one) => [one.name, one.default])), ...schedule.parameters };
  const facts: [string, ReactNode][] = [
    [t("schedules.cron"), <Code>{schedule.cron}</Code>],
    [t("schedules.revision"), revision ? t("schedules.kept", { number: revision }) : t("schedules.follows")],
    [t("schedules.parameters"), Object.keys(values).length ? <ArgumentList values={values} /> : t("common.none")],
    [t("schedules.overlap"), t(`schedules.overlaps.${schedule.overlap}`)],
    [t("schedules.catchUp"), t(`schedules.catchUps.${schedule.catch_up}`)],
    [t("schedules.notify"), t(`schedules.audiences.${schedule.notify}`)],
    [
      t("schedules.hardware"),
      [`${hardware.cpus} CPU`, ...(hardware.gpus ? [`${gpuAmount(hardware.gpus)} GPU`] : [])].join(" · "),
    ],
  ];
  return (
    <Section title={t("schedules.settings")}>
      <Stack component="dl" gap="xs" m={0}>
        {facts.map(([title, value]) => (
          <div key={title}>
            <Text component="dt" size="xs" c="dimmed">
              {title}
            </Text>
            <Text component="dd">{value}</Text>
          </div>
        ))}
      </Stack>
    </Section>
  );
}
