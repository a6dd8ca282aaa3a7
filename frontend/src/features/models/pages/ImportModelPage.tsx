import { Stack } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Navigate, useSearchParams } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { Page } from "@/components/Page";
import { useDiscardUpload } from "@/features/datasets/api/uploads";
import type { Payload } from "@/features/datasets/transfer/payload";
import { useTransfer } from "@/features/datasets/transfer/useTransfer";
import { isUnderWay, useImportModel, useModelImport } from "@/features/models/api/imports";
import { ImportFields } from "@/features/models/components/ImportFields";
import { ImportProgress } from "@/features/models/components/ImportProgress";
import { ModelDrop, ModelFile } from "@/features/models/components/ModelFile";
import { EMPTY_FORM, nameFrom, requestOf } from "@/features/models/importForm";
import { ENTRY, mayHoldCode } from "@/features/models/modelFiles";
import { useProjectId, useProjectPaths } from "@/lib/route";

/** `?name=` adds a version to that model. `?import=` is the last try, so that a reload finds it and its file again. */
export function ImportModelPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [params, setParams] = useSearchParams();
  const given = params.get("name");
  const [form, setForm] = useState({ ...EMPTY_FORM, name: given ?? "" });
  const [named, setNamed] = useState(Boolean(given));
  const { transfer, start, stop } = useTransfer(useProjectId());
  const discard = useDiscardUpload();
  const submit = useImportModel();
  const tried = useModelImport(params.get("import"));

  const task = tried.data;
  if (task?.model_id) return <Navigate replace to={to.model(task.model_id, task.version ?? undefined)} />;

  const busy = submit.isPending || tried.isLoading || Boolean(task && isUnderWay(task));
  const filename = transfer?.payload.filename ?? task?.filename;
  const uploadId = transfer ? transfer.upload?.id : task?.upload_id;
  const code = form.entry ? "yes" : filename && mayHoldCode(filename) ? "maybe" : "no";
  const body = requestOf(code === "no" ? { ...form, environment: null } : form);
  const follow = (id?: string) =>
    setParams({ ...(given && { name: given }), ...(id && { import: id }) }, { replace: true });

  function choose(payload: Payload, hasEntry: boolean) {
    setForm({ ...form, entry: hasEntry ? ENTRY : null, name: named ? form.name : nameFrom(payload.filename) });
    void start(payload, () => undefined);
  }

  function remove() {
    if (uploadId) discard.mutate(uploadId);
    stop();
    setForm({ ...form, entry: null });
    submit.reset();
    follow();
  }

  return (
    <Page
      title={given ? t("modelImport.versionOf", { name: given }) : t("modelImport.title")}
      description={t("modelImport.description")}
      parent={{ label: t("nav.models"), to: to.models }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (uploadId && body) submit.mutate({ upload_id: uploadId, body }, { onSuccess: ({ id }) => follow(id) });
        }}
      >
        <Stack>
          {filename ? (
            <ModelFile
              filename={filename}
              transfer={transfer}
              locked={busy}
              onRetry={() => transfer && choose(transfer.payload, Boolean(form.entry))}
              onRemove={remove}
            />
          ) : (
            <ModelDrop onChosen={choose} />
          )}
          <ErrorNote error={transfer?.error ?? null} />
          <ImportFields
            form={form}
            code={code}
            onChange={(changes) => {
              if ("name" in changes) setNamed(true);
              setForm({ ...form, ...changes });
            }}
          />
          <ImportProgress
            task={task}
            error={submit.error ?? tried.error}
            label={t("modelImport.submit")}
            busy={busy}
            disabled={!uploadId || !body || transfer?.done === false}
            withLog={code !== "no"}
          />
        </Stack>
      </form>
    </Page>
  );
}
