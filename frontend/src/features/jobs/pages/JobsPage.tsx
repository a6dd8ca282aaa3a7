import { Alert, Button, Code, Select } from "@mantine/core";
import { IconKey, IconPlus, IconShieldOff, IconTerminal2 } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";

import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { useJobColumns } from "@/features/jobs/useJobColumns";
import { KINDS, useKindName } from "@/features/jobs/useKindName";
import { useOffer } from "@/features/workloads/api/hardware";
import { useWorkloads } from "@/features/workloads/api/workloads";
import { useParameters } from "@/lib/choice";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function JobsPage() {
  const { t } = useTranslation();
  const project = useProjectId();
  const listing = useListing();
  const [params, update] = useParameters();
  const kind = KINDS.find((each) => each === params.get("kind"));
  const kindName = useKindName();
  const workloads = useWorkloads(project, { ...listing.query, kind });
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
        query={workloads}
        columns={useJobColumns()}
        filters={
          <Select
            w={190}
            clearable
            aria-label={t("common.type")}
            placeholder={t("jobs.anyKind")}
            clearButtonProps={{ "aria-label": t("jobs.showAll") }}
            data={KINDS.map((value) => ({ value, label: kindName(value) }))}
            value={kind ?? null}
            onChange={(next) => update({ kind: next, page: null })}
          />
        }
        empty={
          !kind && (
            <Empty icon={IconTerminal2} title={t("jobs.empty")} text={t("jobs.emptyText")}>
              <Code>modelyard job submit --project {project} train.py</Code>
            </Empty>
          )
        }
      />
    </Page>
  );
}
