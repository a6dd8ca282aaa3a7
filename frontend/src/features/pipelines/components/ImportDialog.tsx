import { FileInput, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconJson } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import type { Schemas } from "@/api/client";
import { FormDialog } from "@/components/FormDialog";
import { useImportPipeline } from "@/features/pipelines/api/files";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function ImportDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const bring = useImportPipeline(useProjectId());
  const [file, setFile] = useState<File | null>(null);

  function open({ pipeline, sources }: Schemas["PipelineImported"]) {
    for (const found of [true, false]) {
      const names = sources.filter((source) => source.found === found).map(({ name }) => `“${name}”`);
      const message = t(found ? "files.matched" : "files.absent", { names: names.join(", ") });
      if (names.length) notifications.show({ color: found ? "teal" : "yellow", message, autoClose: 10_000 });
    }
    void navigate(to.pipeline(pipeline.id));
  }

  return (
    <FormDialog
      title={t("files.importTitle")}
      submit={t("files.import")}
      request={bring}
      incomplete={!file}
      onClose={onClose}
      onSubmit={() => file && bring.mutate(file, { onSuccess: open })}
    >
      <Text c="dimmed">{t("files.importText")}</Text>
      <FileInput
        data-autofocus
        accept=".json,application/json"
        label={t("files.file")}
        placeholder={t("files.choose")}
        leftSection={<IconJson size={16} />}
        value={file}
        onChange={(next) => {
          setFile(next);
          bring.reset();
        }}
      />
    </FormDialog>
  );
}
