import { Button } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { useRuns } from "@/features/runs/api/runs";
import { useRunColumns } from "@/features/runs/useRunColumns";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function RunsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const pipeline = useSearchParams()[0].get("pipeline") ?? undefined;
  const runs = useRuns(useProjectId(), { ...listing.query, pipeline_id: pipeline });
  return (
    <Page
      title={t("nav.runs")}
      description={t(pipeline ? "runs.ofPipeline" : "runs.description")}
      parent={pipeline ? { label: t("editor.back"), to: to.pipeline(pipeline) } : undefined}
      actions={
        pipeline && (
          <Button component={Link} to={to.runs} variant="default">
            {t("runs.all")}
          </Button>
        )
      }
    >
      <PagedList
        listing={listing}
        query={runs}
        columns={useRunColumns()}
        empty={
          <Empty icon={IconPlayerPlay} title={t("runs.empty")} text={t("runs.emptyText")}>
            <Button component={Link} to={to.pipelines} variant="light">
              {t("pipelines.goTo")}
            </Button>
          </Empty>
        }
      />
    </Page>
  );
}
