import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { Guide } from "@/features/home/components/Guide";
import { RecentJobs } from "@/features/home/components/RecentJobs";
import { Totals } from "@/features/home/components/Totals";
import { useOverview } from "@/features/home/useOverview";
import { TrainButton } from "@/features/pipelines/templates/TrainButton";
import { useProject } from "@/features/projects/api/projects";
import { StrandedNote } from "@/features/projects/components/StrandedNote";
import { useProjectName } from "@/features/projects/useProjectName";
import { useRunColumns } from "@/features/runs/useRunColumns";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function HomePage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const projectId = useProjectId();
  const project = useProject(projectId).data;
  const { overview, waiting } = useOverview(projectId);
  const nameOf = useProjectName();
  const columns = useRunColumns();
  return (
    <Page
      title={nameOf(project)}
      description={t(project?.personal ? "home.personalOf" : "home.ownedBy", { name: project?.owner })}
      actions={Boolean(overview?.endpoints.count) && <TrainButton />}
    >
      <StrandedNote />
      {waiting && <Loaded<unknown> query={waiting}>{() => null}</Loaded>}
      {overview && (
        <>
          <ForMembers>
            <Guide overview={overview} />
          </ForMembers>
          <Totals overview={overview} />
          <RecentJobs key={projectId} />
          <Section
            flush
            title={t("home.recentRuns")}
            actions={overview.runs.count > 0 && <TextLink to={to.runs}>{t("runs.all")}</TextLink>}
          >
            {overview.runs.count > 0 ? (
              <DataTable items={overview.runs.items} columns={columns} rowKey={(run) => run.id} />
            ) : (
              <Text c="dimmed" px="md" pb="md">
                {t("runs.emptyText")}
              </Text>
            )}
          </Section>
        </>
      )}
    </Page>
  );
}
