import { Alert, Box, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconPlayerPause } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { type Schedule, useSchedule } from "@/features/schedules/api/schedules";
import { History } from "@/features/schedules/components/History";
import { ScheduleActions } from "@/features/schedules/components/ScheduleActions";
import { ScheduleBadge } from "@/features/schedules/components/ScheduleBadge";
import { Settings } from "@/features/schedules/components/Settings";
import { useWording } from "@/features/schedules/useWording";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function SchedulePage() {
  return (
    <Loaded query={useSchedule(useRouteParam("scheduleId"))} page>
      {(schedule) => <ScheduleView key={schedule.id} schedule={schedule} />}
    </Loaded>
  );
}

function ScheduleView({ schedule }: { schedule: Schedule }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const say = useWording();
  return (
    <Page
      title={schedule.name}
      badge={<ScheduleBadge state={schedule.paused ? "paused" : "active"} size="lg" />}
      parent={{ label: t("nav.schedules"), to: to.schedules }}
      actions={<ScheduleActions schedule={schedule} />}
      description={
        <Facts>
          <TextLink to={to.pipeline(schedule.pipeline_id)}>{schedule.pipeline_name}</TextLink>
          {say.timetable(schedule.cron, schedule.description)}
          {schedule.time_zone}
          {t("schedules.runsAs", { name: schedule.owner })}
        </Facts>
      }
    >
      {schedule.paused && (
        <Alert color="gray" icon={<IconPlayerPause size={18} />} title={t("schedules.pausedText")}>
          {schedule.pause_reason}
        </Alert>
      )}
      {schedule.problems.length > 0 && (
        <Alert color="red" icon={<IconAlertTriangle size={18} />} title={t("schedules.problems")}>
          {schedule.problems.map((problem) => (
            <div key={problem}>{problem}</div>
          ))}
        </Alert>
      )}
      <Box display="grid" style={{ gridTemplateColumns: "minmax(0, 1fr) 300px", gap: 16, alignItems: "start" }}>
        <History schedule={schedule} />
        <Stack>
          {!schedule.paused && (
            <Section title={t("schedules.nextRuns")}>
              {schedule.next_times.map((time, index) => (
                <Text key={time} c={index ? "dimmed" : undefined}>
                  {say.moment(time, schedule.time_zone)}
                </Text>
              ))}
            </Section>
          )}
          <Settings schedule={schedule} />
        </Stack>
      </Box>
    </Page>
  );
}
