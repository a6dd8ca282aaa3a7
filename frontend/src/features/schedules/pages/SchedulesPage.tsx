import { Button, Text } from "@mantine/core";
import { IconCalendarRepeat, IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { useSchedules } from "@/features/schedules/api/schedules";
import { ScheduleBadge } from "@/features/schedules/components/ScheduleBadge";
import { ScheduleDialog } from "@/features/schedules/components/ScheduleDialog";
import { useWording } from "@/features/schedules/useWording";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function SchedulesPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const say = useWording();
  const listing = useListing();
  const pipeline = useSearchParams()[0].get("pipeline") ?? undefined;
  const schedules = useSchedules(useProjectId(), { ...listing.query, pipeline_id: pipeline });
  return (
    <Page
      title={t("nav.schedules")}
      description={t(pipeline ? "schedules.ofPipeline" : "schedules.description")}
      parent={pipeline ? { label: t("editor.back"), to: to.pipeline(pipeline) } : undefined}
      actions={
        <>
          {pipeline && (
            <Button component={Link} to={to.schedules} variant="default">
              {t("schedules.all")}
            </Button>
          )}
          <ForMembers>
            <DialogButton
              leftSection={<IconPlus size={16} />}
              dialog={(close) => <ScheduleDialog pipelineId={pipeline} onClose={close} />}
            >
              {t("schedules.new")}
            </DialogButton>
          </ForMembers>
        </>
      }
    >
      <PagedList
        listing={listing}
        query={schedules}
        empty={<Empty icon={IconCalendarRepeat} title={t("schedules.empty")} text={t("schedules.emptyText")} />}
        columns={[
          { title: t("common.name"), cell: ({ id, name }) => <TextLink to={to.schedule(id)}>{name}</TextLink> },
          { title: t("schedules.pipeline"), cell: (each) => each.pipeline_name },
          {
            title: t("schedules.when"),
            cell: ({ cron, description, time_zone }) => (
              <>
                {say.timetable(cron, description)}
                <Text size="xs" c="dimmed">
                  {time_zone}
                </Text>
              </>
            ),
          },
          {
            title: t("schedules.next"),
            cell: ({ next_due_at, time_zone }) =>
              next_due_at ? say.moment(next_due_at, time_zone) : <ScheduleBadge state="paused" />,
          },
          {
            title: t("schedules.last"),
            align: "right",
            cell: ({ last }) => (last ? <ScheduleBadge state={last.state} /> : "–"),
          },
        ]}
      />
    </Page>
  );
}
