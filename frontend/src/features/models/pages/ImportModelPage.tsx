import { Button, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Navigate, useSearchParams } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { Page } from "@/components/Page";
import { useDiscardUpload } from "@/features/datasets/api/uploads";
import type { Payload } from "@/features/datasets/transfer/payload";
import { useTransfer } from "@/features/datasets/transfer/useTransfer";
import { isUnderWay, type ModelImport, useImportModel, useModelImport } from "@/features/models/api/imports";
import { ImportFields } from "@/features/models/components/ImportFields";
import { ModelDrop, ModelFile } from "@/features/models/components/ModelFile";
import { EMPTY_FORM, nameFrom, requestOf } from "@/features/models/importForm";
import { useCancelWorkload } from "@/features/workloads/api/workloads";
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

  const underWay = task && isUnderWay(task) ? task : undefined;
  const busy = submit.isPending || tried.isLoading || Boolean(underWay);
  const filename = transfer?.payload.filename ?? task?.filename;
  const uploadId = transfer ? transfer.upload?.id : task?.upload_id;
  const body = requestOf(form);
  const failure = task?.state === "failed" && !busy ? { message: task.reason } : null;
  const follow = (id?: string) =>
    setParams({ ...(given && { name: given }), ...(id && { import: id }) }, { replace: true });

  function choose(payload: Payload) {
    if (!named) setForm({ ...form, name: nameFrom(payload.filename) });
    void start(payload, () => undefined);
  }

  function remove() {
    if (uploadId) discard.mutate(uploadId);
    stop();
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
              onRetry={() => transfer && choose(transfer.payload)}
              onRemove={remove}
            />
          ) : (
            <ModelDrop onChosen={choose} />
          )}
          <ErrorNote error={transfer?.error ?? null} />
          <ImportFields
            form={form}
            onChange={(changes) => {
              if ("name" in changes) setNamed(true);
              setForm({ ...form, ...changes });
            }}
          />
          <ErrorNote error={submit.error ?? tried.error ?? failure} />
          <Group justify="flex-end" gap="sm" wrap="nowrap">
            {underWay && <UnderWay key={underWay.id} task={underWay} />}
            <Button type="submit" flex="none" loading={busy} disabled={!uploadId || !body || transfer?.done === false}>
              {t("modelImport.submit")}
            </Button>
          </Group>
        </Stack>
      </form>
    </Page>
  );
}

function UnderWay({ task }: { task: ModelImport }) {
  const { t } = useTranslation();
  const cancel = useCancelWorkload(task.id);
  return (
    <>
      <Text role="status" c="dimmed">
        {task.state === "queued" ? task.reason || t("waiting.title") : t("modelImport.trying")}
      </Text>
      <Button
        variant="default"
        flex="none"
        disabled={!cancel.isIdle && !cancel.isError}
        onClick={() => cancel.mutate()}
      >
        {t("common.cancel")}
      </Button>
    </>
  );
}
