import { Button, Text } from "@mantine/core";
import { IconGridDots, IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { endedCount, useSweeps } from "@/features/sweeps/api/sweeps";
import { ProgressBar } from "@/features/sweeps/components/Progress";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function SweepsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const format = useFormat();
  const listing = useListing();
  const note = (text: string) => (
    <Text size="xs" c="dimmed">
      {text}
    </Text>
  );
  return (
    <Page
      title={t("nav.sweeps")}
      description={t("sweeps.description")}
      actions={
        <ForMembers>
          <Button component={Link} to={to.newSweep()} leftSection={<IconPlus size={16} />}>
            {t("sweeps.new")}
          </Button>
        </ForMembers>
      }
    >
      <PagedList
        listing={listing}
        query={useSweeps(useProjectId(), listing.query)}
        empty={<Empty icon={IconGridDots} title={t("sweeps.empty")} text={t("sweeps.emptyText")} />}
        columns={[
          {
            title: t("common.name"),
            cell: ({ id, name, source_name, sampler }) => (
              <>
                <TextLink to={to.sweep(id)}>{name}</TextLink>
                {note(`${source_name} · ${t(`sweeps.samplers.${sampler}`)}`)}
              </>
            ),
          },
          {
            title: t("common.state"),
            cell: ({ state }) => <StateBadge state={state === "cancelled" ? "stopped" : state} />,
          },
          {
            title: t("sweeps.progress"),
            width: 220,
            cell: (sweep) => (
              <>
                <ProgressBar thin sweep={sweep} />
                {note(t("sweeps.ended", { ended: endedCount(sweep), count: sweep.trials }))}
              </>
            ),
          },
          {
            title: t("sweeps.best"),
            align: "right",
            cell: ({ best, objective }) => (
              <>
                {format.measure(best?.value)}
                {note(objective.metric)}
              </>
            ),
          },
          { title: t("common.created"), align: "right", cell: ({ created_at }) => <TimeAgo time={created_at} /> },
        ]}
      />
    </Page>
  );
}
