import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { useJobColumns } from "@/features/jobs/useJobColumns";
import { useWorkloads } from "@/features/workloads/api/workloads";
import { useProjectId, useProjectPaths } from "@/lib/route";

/** The newest script jobs. A project that has none is shown nothing. */
export function RecentJobs() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const jobs = useWorkloads(useProjectId(), { kind: "job", limit: 5 }, { watching: false }).data;
  const columns = useJobColumns();
  if (!jobs?.count) return null;
  return (
    <Section flush title={t("home.recentJobs")} actions={<TextLink to={to.jobs}>{t("home.allJobs")}</TextLink>}>
      <DataTable items={jobs.items} columns={columns} rowKey={(job) => job.id} />
    </Section>
  );
}
