import { Button, Stack } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { IconFolderOff } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, Navigate, useSearchParams } from "react-router";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { NotFound } from "@/components/NotFound";
import { Page } from "@/components/Page";
import { isUnderWay, useModelImport } from "@/features/models/api/imports";
import { type Found, type Source, useFoundModels, useRegisterModel } from "@/features/models/api/registering";
import { FoundModels } from "@/features/models/components/FoundModels";
import { ImportFields } from "@/features/models/components/ImportFields";
import { ImportProgress } from "@/features/models/components/ImportProgress";
import { PredictEditor } from "@/features/models/components/PredictEditor";
import { EMPTY_FORM, metricsText, nameFrom, requestOf } from "@/features/models/importForm";
import { startFor, WHOLE } from "@/features/models/modelFiles";
import { useProjectPaths } from "@/lib/route";

/** `?job=` or `?run=` has the files. `?import=` is the last try, so that a reload finds it again. */
export function RegisterModelPage() {
  const [params] = useSearchParams();
  const [job, run] = [params.get("job"), params.get("run")];
  if (job) return <Files key={job} source={{ job_id: job }} />;
  return run ? <Files key={run} source={{ tracked_run_id: run }} /> : <NotFound />;
}

function Files({ source }: { source: Source }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const back = "job_id" in source ? to.job(source.job_id) : to.trackedRun(source.tracked_run_id);
  return (
    <Loaded query={useFoundModels(source)} page>
      {(found) => (
        <Page
          title={t("registering.title")}
          description={t("job_id" in source ? "registering.ofJob" : "registering.ofRun")}
          parent={{ label: found.name, to: back }}
        >
          {found.file_count ? (
            <Form source={source} found={found} />
          ) : (
            <Empty icon={IconFolderOff} title={t("registering.empty")} text={t("registering.emptyText")}>
              <Button component={Link} to={back} variant="light">
                {t("registering.back")}
              </Button>
            </Empty>
          )}
        </Page>
      )}
    </Loaded>
  );
}

function Form({ source, found }: { source: Source; found: Found }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [params, setParams] = useSearchParams();
  const name = nameFrom(found.model_name ?? found.name);
  const [form, setForm] = useState({ ...EMPTY_FORM, name, metrics: metricsText(found.metrics) });
  // What was typed outlasts a reload. Until then the text follows the choice of files.
  const [draft, setDraft] = useSessionStorage<{ place: string; text: string | null }>({
    key: `predict.py of ${Object.values(source).join()}`,
    defaultValue: { place: WHOLE, text: null },
    getInitialValueInEffect: false,
  });
  const [chosen, setChosen] = useState(found.models.length && draft.text === null ? 0 : null);
  const submit = useRegisterModel(source);
  const tried = useModelImport(params.get("import"));

  const task = tried.data;
  if (task?.model_id) return <Navigate replace to={to.model(task.model_id, task.version ?? undefined)} />;

  const model = chosen === null ? undefined : found.models[chosen];
  const paths = found.largest.map(({ path }) => path);
  const text = draft.text ?? startFor(paths, draft.place);
  const isCode = !model || model.kind === "python";
  const request = requestOf({ ...form, entry: model?.entry ?? null, environment: isCode ? form.environment : null });
  const body = request && { ...request, path: model?.path ?? draft.place, predict: model ? null : text };
  const follow = (id: string) => setParams({ ...Object.fromEntries(params), import: id }, { replace: true });

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (body) submit.mutate(body, { onSuccess: ({ id }) => follow(id) });
      }}
    >
      <Stack>
        {found.models.length > 0 && <FoundModels models={found.models} chosen={chosen} onChoose={setChosen} />}
        {!model && (
          <PredictEditor
            description={t(found.models.length ? "registering.editorText" : "registering.noneFound")}
            paths={paths}
            place={draft.place}
            onPlace={(place) => setDraft({ ...draft, place })}
            source={text}
            onSource={(typed) => setDraft({ ...draft, text: typed })}
          />
        )}
        <ImportFields
          form={form}
          code={isCode ? "yes" : "no"}
          usualEnvironment={
            found.job_id &&
            t("registering.jobsEnvironment", { name: found.lock?.name ?? t("environments.nodesPython") })
          }
          usualDatasets={found.datasets.map(({ name, number }) => t("models.named", { name, number })).join(", ")}
          onChange={(changes) => setForm({ ...form, ...changes })}
        />
        <ImportProgress
          task={task}
          error={submit.error ?? tried.error}
          label={t("registering.submit")}
          busy={submit.isPending || tried.isLoading || Boolean(task && isUnderWay(task))}
          disabled={!body || (!model && !text.trim())}
          withLog={isCode}
        />
      </Stack>
    </form>
  );
}
