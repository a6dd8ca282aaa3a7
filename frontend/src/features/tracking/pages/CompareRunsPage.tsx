import { Button } from "@mantine/core";
import { IconGitCompare } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { parseChoice } from "@/features/tracking/chosen";
import { MetricCharts } from "@/features/tracking/components/curves/MetricCharts";
import { SystemCharts } from "@/features/tracking/components/curves/SystemCharts";
import { Differences } from "@/features/tracking/components/Differences";
import { Images } from "@/features/tracking/components/media/Images";
import { ViewTabs } from "@/features/tracking/components/ViewTabs";
import { usePlaced } from "@/features/tracking/usePlaced";
import { useProjectPaths } from "@/lib/route";

export function CompareRunsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const choice = parseChoice(useSearchParams()[0].get("runs"));
  const { query, runs } = usePlaced(choice);
  const shared = runs.every((run) => run.experiment.id === runs[0]?.experiment.id) ? runs[0]?.experiment : undefined;
  const table = shared ? to.experiment(shared.id) : to.trackedRuns();
  const missing = choice.filter(Boolean).length - runs.length;
  return (
    <Loaded query={query} page>
      {() => (
        <Page
          title={t("tracking.comparing", { count: runs.length })}
          description={missing > 0 && !query.isPlaceholderData && t("tracking.missing", { count: missing })}
          parent={{ label: shared?.name ?? t("tracking.allRuns"), to: table }}
          actions={
            <Button
              component={Link}
              to={`${table}?${new URLSearchParams({ runs: choice.map((id) => (runs.some((run) => run.id === id) ? id : "")).join(",") })}`}
              variant="default"
            >
              {t("tracking.chooseRuns")}
            </Button>
          }
        >
          {runs.length === 0 ? (
            <Empty icon={IconGitCompare} title={t("tracking.noneChosen")} text={t("tracking.noneChosenText")} />
          ) : (
            <ViewTabs
              forgets={["search", "page"]}
              views={[
                { name: "curves", content: <MetricCharts runs={runs} /> },
                { name: "differences", content: <Differences runs={runs} /> },
                { name: "system", content: <SystemCharts runs={runs} /> },
                { name: "images", content: <Images runs={runs} /> },
              ]}
            />
          )}
        </Page>
      )}
    </Loaded>
  );
}
