import { Badge, Button, Group } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useExperiments } from "@/features/tracking/api/experiments";
import { HowToLog } from "@/features/tracking/components/HowToLog";
import { TRASH } from "@/features/tracking/useRunView";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function ExperimentsPage() {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const listing = useListing();
  const trash = useSearchParams()[0].has("trash");
  const experiments = useExperiments(useProjectId(), { ...listing.query, trash });
  return (
    <Page
      title={t(trash ? "tracking.trash" : "nav.experiments")}
      description={t(trash ? "tracking.trashDescription" : "tracking.description")}
      parent={trash ? { label: t("nav.experiments"), to: to.experiments } : undefined}
      actions={
        trash ? (
          <Button component={Link} to={`${to.trackedRuns()}?status=${TRASH}`} variant="default">
            {t("tracking.trashedRuns")}
          </Button>
        ) : (
          <>
            <Button component={Link} to="?trash=1" variant="subtle" color="gray" c="dimmed">
              {t("tracking.trash")}
            </Button>
            <Button component={Link} to={to.trackedRuns()} variant="default">
              {t("tracking.allRuns")}
            </Button>
          </>
        )
      }
    >
      <PagedList
        listing={listing}
        query={experiments}
        empty={trash ? <Empty icon={IconTrash} color="gray" title={t("tracking.emptyTrash")} /> : <HowToLog />}
        columns={[
          {
            title: t("common.name"),
            cell: ({ id, name, running }) => (
              <Group gap="xs">
                <TextLink to={to.experiment(id)}>{name}</TextLink>
                {running > 0 && <Badge color="blue">{t("tracking.runningCount", { running })}</Badge>}
              </Group>
            ),
          },
          { title: t("tracking.tabs.runs"), align: "right", cell: ({ runs }) => format.count(runs) },
          { title: t("tracking.lastRun"), align: "right", cell: (each) => <TimeAgo time={each.last_run_at} /> },
          { title: t("common.created"), align: "right", cell: (each) => <TimeAgo time={each.created_at} /> },
        ]}
      />
    </Page>
  );
}
