import { Text } from "@mantine/core";
import { IconHourglassEmpty } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import type { Column } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { PagedList } from "@/components/PagedList";
import { TeamTag } from "@/components/TeamTag";
import { TimeAgo } from "@/components/TimeAgo";
import type { useQueue } from "@/features/queue/api/queue";
import { Asked } from "@/features/resources/components/Asked";
import { StopButton } from "@/features/resources/components/StopButton";
import { WorkloadName } from "@/features/resources/components/WorkloadName";
import type { Listing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

type Entry = Schemas["EntryOut"];

/** Waiting work, each with its place, its reason and an estimate of its start. */
export function Waiting({ listing, queue }: { listing: Listing; queue: ReturnType<typeof useQueue> }) {
  const { t } = useTranslation();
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
    <PagedList
      listing={listing}
      query={queue}
      columns={columns}
      empty={<Empty icon={IconHourglassEmpty} color="teal" title={t("queue.empty")} text={t("queue.emptyText")} />}
    />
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
