import { Text } from "@mantine/core";
import { IconHourglassEmpty } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import type { Column } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TeamTag } from "@/components/TeamTag";
import { TimeAgo } from "@/components/TimeAgo";
import { useUser } from "@/features/auth/api/session";
import { useQueue } from "@/features/queue/api/queue";
import { Asked } from "@/features/resources/components/Asked";
import { SimulatedNote } from "@/features/resources/components/Simulated";
import { StopButton } from "@/features/resources/components/StopButton";
import { TeamFilter, useTeamFilter } from "@/features/resources/components/TeamFilter";
import { WorkloadName } from "@/features/resources/components/WorkloadName";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

type Entry = Schemas["EntryOut"];

export function QueuePage() {
  const { t } = useTranslation();
  const listing = useListing();
  const queue = useQueue({ ...listing.query, team_id: useTeamFilter() });
  const columns: Column<Entry>[] = [
    { title: t("queue.place"), width: 60, cell: ({ place }) => <Text fw={620}>{place ?? "–"}</Text> },
    {
      title: t("resources.workload"),
      width: 190,
      cell: (entry) => (
        <>
          <WorkloadName workload={entry} />
          <Text component="div" size="xs" maw={190} mt={2}>
            <TeamTag id={entry.team_id}>{entry.team}</TeamTag>
          </Text>
        </>
      ),
    },
    { title: t("queue.asks"), width: 170, cell: (entry) => <Asked hardware={entry.hardware} /> },
    { title: t("queue.reason"), cell: ({ reason }) => <Text fz={13}>{reason || t("queue.unseen")}</Text> },
    { title: t("queue.start"), width: 150, cell: (entry) => <Start entry={entry} /> },
  ];
  if (queue.data?.items.some((entry) => entry.can_stop)) {
    const cell = (entry: Entry) => entry.can_stop && <StopButton workload={entry} />;
    columns.push({ title: t("common.actions"), align: "right", cell });
  }
  return (
    <Page
      title={t("nav.queue")}
      description={t(useUser()?.is_admin ? "queue.descriptionForAdmins" : "queue.description")}
      badge={<SimulatedNote />}
      actions={<TeamFilter />}
    >
      <PagedList
        listing={listing}
        query={queue}
        columns={columns}
        empty={<Empty icon={IconHourglassEmpty} color="teal" title={t("queue.empty")} text={t("queue.emptyText")} />}
      />
    </Page>
  );
}

function Start({ entry: { estimated_start, created_at } }: { entry: Entry }) {
  const { t } = useTranslation();
  const format = useFormat();
  const now = useNow(15_000);
  const minutes = estimated_start && Math.ceil((Date.parse(estimated_start) - now) / 60_000);
  return (
    <>
      {estimated_start && typeof minutes === "number" ? (
        <time dateTime={estimated_start} title={format.dateTime(estimated_start)}>
          {minutes > 1 ? t("queue.startsIn", { time: format.duration(60 * minutes) }) : t("queue.soon")}
        </time>
      ) : (
        <Text c="dimmed" title={t("queue.unknownText")}>
          {t("queue.unknown")}
        </Text>
      )}
      <Text size="xs" c="dimmed" style={{ whiteSpace: "nowrap" }}>
        {t("queue.submitted")} <TimeAgo time={created_at} />
      </Text>
    </>
  );
}
