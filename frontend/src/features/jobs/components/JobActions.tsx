import { Button } from "@mantine/core";
import { IconRepeat } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";

import { ForMembers } from "@/components/ForMembers";
import { type Job, useRepeatJob } from "@/features/jobs/api/jobs";
import { useProjectPaths } from "@/lib/route";

/** The ways to make new work from a job. */
export function JobActions({ job }: { job: Job }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const repeat = useRepeatJob(job.id);
  const hasCode = job.snapshot?.state !== "deleted";
  return (
    <ForMembers>
      {hasCode && (
        <Button component={Link} to={to.newSweep({ job: job.id })} variant="default">
          {t("jobs.sweep")}
        </Button>
      )}
      <Button component={Link} to={to.newJob(job.id)} variant="default">
        {t("jobs.edit")}
      </Button>
      <Button
        variant="default"
        title={t("jobs.againText")}
        leftSection={<IconRepeat size={16} />}
        disabled={!hasCode}
        loading={repeat.isPending}
        onClick={() => repeat.mutate(undefined, { onSuccess: ({ id }) => void navigate(to.job(id)) })}
      >
        {t("jobs.again")}
      </Button>
    </ForMembers>
  );
}
