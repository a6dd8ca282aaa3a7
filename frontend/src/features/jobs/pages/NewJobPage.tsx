import { Box, Button, Group, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate, useSearchParams } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Section } from "@/components/Section";
import { type Job, useJob, useSubmitJob } from "@/features/jobs/api/jobs";
import { useEntries, useSnapshot } from "@/features/jobs/api/snapshots";
import { splitArguments } from "@/features/jobs/arguments";
import { CodeFields, type Origin } from "@/features/jobs/components/form/CodeFields";
import { InputFields } from "@/features/jobs/components/form/InputFields";
import { PackageFields } from "@/features/jobs/components/form/PackageFields";
import { BLANK, type Draft, draftOf, requestOf } from "@/features/jobs/draft";
import { HardwareFields } from "@/features/workloads/components/HardwareFields";
import { AS_CODE } from "@/lib/fields";
import { useProjectId, useProjectPaths } from "@/lib/route";

/** With `?from=`, the form starts as that job was submitted. */
export function NewJobPage() {
  const from = useSearchParams()[0].get("from");
  const like = useJob(from);
  if (!from) return <JobForm />;
  return (
    <Loaded query={like} page>
      {(job) => <JobForm key={job.id} like={job} />}
    </Loaded>
  );
}

function JobForm({ like }: { like?: Job }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const [draft, setDraft] = useState(like ? draftOf(like) : BLANK);
  const [origin, setOrigin] = useState<Origin>(like ? "same" : "upload");
  const resent = origin === "same" && !like?.snapshot ? like : undefined;
  const submit = useSubmitJob(useProjectId(), resent);
  const runnable = useEntries(useSnapshot(draft.snapshotId).data).data;
  const entry = draft.entry.trim() || runnable?.default;
  const hasCode = resent !== undefined || Boolean(runnable && entry);
  const rest = requestOf(draft, like?.lock?.id);

  function onChange(changes: Partial<Draft>) {
    setDraft((earlier) => ({ ...earlier, ...changes }));
    if (submit.isError) submit.reset();
  }

  return (
    <Page title={t("jobs.submit")} parent={{ label: t("nav.jobs"), to: to.jobs }} description={t("jobs.submitText")}>
      <Box
        component="form"
        display="grid"
        style={{ gridTemplateColumns: "minmax(0, 1fr) 360px", gap: 16, alignItems: "start" }}
        onSubmit={(event) => {
          event.preventDefault();
          if (hasCode && rest)
            submit.mutate(
              { ...rest, snapshot_id: draft.snapshotId, filename: "script.py" },
              { onSuccess: ({ id }) => void navigate(to.job(id)) },
            );
        }}
      >
        <Stack>
          <CodeFields draft={draft} onChange={onChange} like={like} origin={origin} onOrigin={setOrigin} />
          <InputFields draft={draft} onChange={onChange} />
          <Section title={t("jobs.results")}>
            <SimpleGrid cols={2} spacing="sm">
              <TextInput
                label={t("common.name")}
                description={t("jobs.nameText")}
                placeholder={entry?.replace(/^-m\s+|.*\//, "") ?? t("jobs.nameOfFile")}
                maxLength={100}
                value={draft.name}
                onChange={({ target }) => onChange({ name: target.value })}
              />
              <TextInput
                {...AS_CODE}
                label={t("jobs.keep")}
                description={t("jobs.keepText")}
                placeholder="*.pt reports/"
                error={splitArguments(draft.keep) === null && t("jobs.unclosed")}
                value={draft.keep}
                onChange={({ target }) => onChange({ keep: target.value })}
              />
            </SimpleGrid>
          </Section>
        </Stack>
        <Stack>
          <PackageFields
            draft={draft}
            onChange={onChange}
            lock={like?.lock}
            hasRequirements={runnable?.has_requirements ?? false}
          />
          <Section title={t("jobs.hardware")}>
            <Stack>
              <HardwareFields script choice={draft.hardware} onChange={(hardware) => onChange({ hardware })} />
            </Stack>
          </Section>
          <ErrorNote error={submit.error} />
          <Group justify="flex-end" gap="xs">
            <Button component={Link} to={like ? to.job(like.id) : to.jobs} variant="default">
              {t("common.cancel")}
            </Button>
            <Button type="submit" disabled={!hasCode || !rest} loading={submit.isPending}>
              {t("jobs.confirm")}
            </Button>
          </Group>
        </Stack>
      </Box>
    </Page>
  );
}
