import { Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { type Firing, type Schedule, useFirings } from "@/features/schedules/api/schedules";
import { useWording } from "@/features/schedules/useWording";
import { Duration } from "@/features/workloads/components/Duration";
import { useListing } from "@/lib/listing";
import { useProjectPaths } from "@/lib/route";

import { ScheduleBadge } from "./ScheduleBadge";

export function History({ schedule }: { schedule: Schedule }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const say = useWording();
  const listing = useListing();

  function due({ due_at, run_id, asked_by }: Firing) {
    const text = say.moment(due_at, schedule.time_zone);
    return (
      <>
        {run_id ? <TextLink to={to.run(run_id)}>{text}</TextLink> : text}
        <Text size="xs" c="dimmed">
          {asked_by && t("runs.startedBy", { name: asked_by })}
        </Text>
      </>
    );
  }

  return (
    <Section title={t("schedules.history")} description={t("schedules.inZone", { zone: schedule.time_zone })} flush>
      <Loaded query={useFirings(schedule.id, listing.query)}>
        {({ items, count }) =>
          count === 0 ? (
            <Empty icon={IconHistory} title={t("schedules.noHistory")} text={t("schedules.noHistoryText")} />
          ) : (
            <>
              <DataTable
                items={items}
                rowKey={({ id }) => id}
                columns={[
                  { title: t("schedules.due"), width: 220, cell: due },
                  {
                    title: t("schedules.outcome"),
                    cell: ({ state, reason }) => (
                      <>
                        <ScheduleBadge state={state} />
                        <Text size="xs" c="dimmed" lineClamp={3} title={reason}>
                          {reason}
                        </Text>
                      </>
                    ),
                  },
                  {
                    title: t("schedules.took"),
                    align: "right",
                    width: 90,
                    cell: (each) => <Duration from={each.started_at} to={each.finished_at} />,
                  },
                ]}
              />
              <Pager count={count} page={listing.page} onChange={listing.setPage} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
