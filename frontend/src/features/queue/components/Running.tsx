import { Badge, Group, Stack, Text } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import type { Column } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { Meter } from "@/components/Meter";
import { PagedList } from "@/components/PagedList";
import { TeamTag } from "@/components/TeamTag";
import type { useRunning } from "@/features/queue/api/queue";
import { GpuModel } from "@/features/resources/components/Simulated";
import { StopButton } from "@/features/resources/components/StopButton";
import { WorkloadName } from "@/features/resources/components/WorkloadName";
import { useAmounts } from "@/features/resources/useAmounts";
import type { Listing } from "@/lib/listing";
import { useTeamColour } from "@/lib/teamColours";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

type Entry = Schemas["RunningOut"];

/** The work that holds hardware, and so keeps the rest waiting. */
export function Running({ listing, running }: { listing: Listing; running: ReturnType<typeof useRunning> }) {
  const { t } = useTranslation();
  const columns: Column<Entry>[] = [
    { title: t("resources.workload"), cell: (entry) => <WorkloadName workload={entry} /> },
    { title: t("resources.team"), cell: (entry) => <TeamTag id={entry.team_id}>{entry.team}</TeamTag> },
    { title: t("nodes.holds"), cell: (entry) => <Holds entry={entry} /> },
    { title: t("queue.gpuUse"), width: 120, cell: (entry) => <GpuUse entry={entry} /> },
    { title: t("queue.runningFor"), width: 160, cell: ({ stay }) => <Times stay={stay} /> },
  ];
  if (running.data?.items.some((entry) => entry.can_stop)) {
    const cell = (entry: Entry) => entry.can_stop && <StopButton workload={entry} stopping={entry.stay.stopping} />;
    columns.push({ title: t("common.actions"), align: "right", cell });
  }
  return (
    <PagedList
      listing={listing}
      query={running}
      columns={columns}
      empty={<Empty icon={IconPlayerPlay} title={t("queue.noneRunning")} text={t("queue.noneRunningText")} />}
    />
  );
}

function Holds({ entry: { stay, hardware } }: { entry: Entry }) {
  const { t } = useTranslation();
  const { amount, gigabytes } = useAmounts();
  const cpus = t("resources.cpus", { count: hardware.cpus * stay.workers });
  const memory = hardware.memory_gb > 0 && gigabytes(1024 * hardware.memory_gb * stay.workers);
  return (
    <>
      <Group gap={6}>
        {stay.gpus > 0 ? (
          <div>
            {amount(stay.gpus)} × <GpuModel name={stay.gpu_model} />
          </div>
        ) : (
          cpus
        )}
        {stay.borrowing && <Badge size="sm">{t("cluster.borrowed")}</Badge>}
      </Group>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {[stay.gpus > 0 && cpus, memory, stay.nodes.join(", ")].filter(Boolean).join(" · ")}
      </Text>
    </>
  );
}

function GpuUse({ entry: { stay, team_id } }: { entry: Entry }) {
  const format = useFormat();
  const colour = useTeamColour()(team_id);
  if (stay.gpu_utilisation === null) return <Text c="dimmed">–</Text>;
  const percent = format.percent(stay.gpu_utilisation, 0);
  return (
    <Stack gap={4}>
      {percent}
      <Meter thin label={percent} scale={1} colour={colour} parts={[{ value: stay.gpu_utilisation }]} />
    </Stack>
  );
}

function Times({ stay: { since, ends_by } }: { stay: Entry["stay"] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const now = useNow(10_000);
  return (
    <>
      <time dateTime={since} title={format.dateTime(since)}>
        {format.duration((now - Date.parse(since)) / 1000)}
      </time>
      <Text size="xs" c="dimmed">
        {ends_by
          ? t("queue.endsWithin", { time: format.duration((Date.parse(ends_by) - now) / 1000) })
          : t("queue.noTimeLimit")}
      </Text>
    </>
  );
}
