import { MultiSelect, Radio, Stack, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import type { Connection } from "@/features/connections/api/connections";
import { useStartWrite } from "@/features/connections/api/writes";
import { useDataset } from "@/features/datasets/api/datasets";
import { DatasetSelect } from "@/features/datasets/components/DatasetSelect";

const MODES = ["append", "upsert", "replace"] as const;

export function WriteDialog({ connection, onClose }: { connection: Connection; onClose: () => void }) {
  const { t } = useTranslation();
  const toFile = connection.target.kind === "s3";
  const [datasetId, setDatasetId] = useState<string | null>(null);
  const [destination, setDestination] = useInputState("");
  const [mode, setMode] = useState<(typeof MODES)[number]>(toFile ? "replace" : "append");
  const [keys, setKeys] = useState<string[]>([]);
  const [columns, setColumns] = useState<string[]>([]);
  const latest = useDataset(datasetId).data?.latest;
  const names = latest?.columns.map(({ name }) => name) ?? [];
  const start = useStartWrite(connection.id);

  function submit() {
    if (!datasetId) return;
    const how = { destination, mode, columns, keys: mode === "upsert" ? keys : [] };
    start.mutate({ dataset_id: datasetId, version: latest?.number, ...how }, { onSuccess: onClose });
  }

  return (
    <FormDialog
      title={t("writes.new")}
      submit={t(`writes.modes.${mode}`)}
      request={start}
      incomplete={!latest || !destination.trim() || (mode === "upsert" && keys.length === 0)}
      onClose={onClose}
      onSubmit={submit}
    >
      <DatasetSelect
        kind="table"
        label={t("writes.dataset")}
        description={latest && t("common.versionNumber", { number: latest.number })}
        value={datasetId}
        onChange={(id) => {
          setDatasetId(id);
          setKeys([]);
          setColumns([]);
        }}
      />
      <MultiSelect
        label={t("writes.columns")}
        placeholder={columns.length ? "" : t("writes.allColumns")}
        searchable
        data={names}
        value={columns}
        onChange={setColumns}
      />
      <TextInput
        label={t(toFile ? "writes.file" : "writes.table")}
        description={t(toFile ? "writes.fileText" : "writes.tableText")}
        value={destination}
        onChange={setDestination}
      />
      {!toFile && (
        <Radio.Group
          label={t("writes.mode")}
          value={mode}
          onChange={(value) => setMode(MODES.find((each) => each === value) ?? mode)}
        >
          <Stack gap="xs" mt={6}>
            {MODES.map((each) => (
              <Radio
                key={each}
                value={each}
                label={t(`writes.modes.${each}`)}
                description={t(`writes.modeTexts.${each}`)}
              />
            ))}
          </Stack>
        </Radio.Group>
      )}
      {mode === "upsert" && (
        <MultiSelect
          label={t("writes.keys")}
          searchable
          data={columns.length ? columns : names}
          value={keys}
          onChange={setKeys}
        />
      )}
    </FormDialog>
  );
}
