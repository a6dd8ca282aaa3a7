import { useTranslation } from "react-i18next";

import { Page } from "@/components/Page";
import { RunBrowser } from "@/features/tracking/components/RunBrowser";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function TrackedRunsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  return (
    <Page title={t("tracking.allRuns")} parent={{ label: t("nav.experiments"), to: to.experiments }}>
      <RunBrowser key={useProjectId()} />
    </Page>
  );
}
