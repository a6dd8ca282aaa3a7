import { Alert, Button, Code, Group, Text } from "@mantine/core";
import { IconKey, IconPlus, IconShieldOff, IconTerminal2 } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";

import type { Column } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useKindName } from "@/features/jobs/useKindName";
import { useOffer } from "@/features/workloads/api/hardware";
import { useWorkloads, type Workload } from "@/features/workloads/api/workloads";
import { RunTime } from "@/features/workloads/components/RunTime";
import { Gpus } from "@/features/workloads/components/Gpus";
import { FailureBadge } from "@/features/workloads/components/FailureBadge";
import { HungBadge } from "@/features/workloads/components/HungBadge";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function JobsPage() {
  const { t } = useTranslation();
  const project = useProjectId();
  const listing = useListing();
  const offer = useOffer().data;
  const to = useProjectPaths();
  const navigate = useNavigate();
  const actions = (
    <>
      <Button component={Link} to={to.secrets} variant="default" leftSection={<IconKey size={16} />}>
        {t("secrets.title")}
      </Button>
      <ForMembers>
        <Button
          leftSection={<IconPlus size={16} />}
          disabled={offer?.can_run_code === false}
          onClick={() => void navigate(to.newJob())}
        >
          {t("jobs.submit")}
        </Button>
      </ForMembers>
    </>
  );
  return (
    <Page title={t("nav.jobs")} description={t("jobs.description")} actions={actions}>
      {offer && !offer.sandboxed && (
        <Alert
          color="yellow"
          icon={<IconShieldOff />}
          title={t(offer.can_run_code ? "jobs.unsandboxed" : "jobs.cannotRun")}
        >
          {offer.sandbox_problem} {t("jobs.unsandboxedText")}
        </Alert>
      )}
      <PagedList
        listing={listing}
        query={useWorkloads(project, listing.query)}
        columns={useColumns()}
        empty={
          <Empty icon={IconTerminal2} title={t("jobs.empty")} text={t("jobs.emptyText")}>
            <Code>modelyard job submit --project {project} train.py</Code>
          </Empty>
        }
      />
    </Page>
  );
}

function useColumns(): Column<Workload>[] {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const kindName = useKindName();
  return [
    {
      title: t("common.name"),
      cell: ({ id, name, state, reason }) => (
        <>
          <TextLink to={to.job(id)}>{name}</TextLink>
          {state !== "cancelled" && reason && (
            <Text size="xs" c="dimmed" lineClamp={2} title={reason}>
              {reason}
            </Text>
          )}
        </>
      ),
    },
    { title: t("common.type"), width: 150, cell: ({ kind }) => kindName(kind) },
    {
      title: t("common.state"),
      cell: (workload) => (
        <Group gap={4}>
          <StateBadge state={workload.state} />
          {workload.state === "failed" && workload.failure?.kind !== "exit" && (
            <FailureBadge kind={workload.failure?.kind} />
          )}
          <HungBadge workload={workload} />
        </Group>
      ),
    },
    { title: t("hardware.gpus"), width: 170, cell: (workload) => <Gpus workload={workload} /> },
    { title: t("runs.owner"), cell: ({ owner }) => owner },
    {
      title: t("runs.duration"),
      align: "right",
      cell: (workload) => <RunTime workload={workload} />,
    },
    { title: t("runs.submitted"), align: "right", cell: ({ created_at }) => <TimeAgo time={created_at} /> },
  ];
}
