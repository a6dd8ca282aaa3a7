import { Anchor, Select, SimpleGrid, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FormDialog } from "@/components/FormDialog";
import { useStartBatch } from "@/features/batches/api/batches";
import { useChosenModel, useChosenVersion } from "@/features/batches/api/choices";
import { columnsOf, openInputs } from "@/features/batches/columns";
import { useDataset, useDatasetNamed } from "@/features/datasets/api/datasets";
import { DatasetSelect } from "@/features/datasets/components/DatasetSelect";
import { toRequest, USUAL } from "@/features/workloads/choice";
import { HardwareFields } from "@/features/workloads/components/HardwareFields";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { InputFields, KeepField } from "./ColumnFields";
import { ModelSelect } from "./ModelSelect";

export interface Preset {
  modelId?: string | null;
  version?: number;
}

export function StartDialog({ preset = {}, onClose }: { preset?: Preset; onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const projectId = useProjectId();
  const start = useStartBatch(projectId);
  const [modelId, setModelId] = useState(preset.modelId ?? null);
  const [number, setNumber] = useState(preset.version);
  const [datasetId, setDatasetId] = useState<string | null>(null);
  const [datasetNumber, setDatasetNumber] = useState<number>();
  const [typedName, setTypedName] = useState("");
  const [keep, setKeep] = useState<string[] | null>(null);
  const [chosen, setChosen] = useState(new Map<string, string[]>());
  const [choice, setChoice] = useState(USUAL);
  const [showsHardware, setShowsHardware] = useState(false);

  const model = useChosenModel(modelId).data;
  const version = model?.versions.find((each) => each.number === (number ?? model.latest.number));
  const dataset = useDataset(datasetId).data;
  const source = useChosenVersion(datasetId, datasetNumber ?? dataset?.latest.number).data;
  const columns = dataset && source ? columnsOf(dataset.kind, source.columns) : [];
  const inputs = version && source ? openInputs(version.manifest, columns) : [];
  const usualName = dataset ? `${dataset.name.slice(0, 88)}-predictions` : "";
  const name = typedName.trim() || usualName;
  const exists = useDatasetNamed(projectId, name);

  function forgetColumns() {
    setKeep(null);
    setChosen(new Map());
    start.reset();
  }

  function submit() {
    if (!model || !version || !dataset || !source) return;
    const fed = inputs.map((input) => [input.name, chosen.get(input.name) ?? []] as const);
    const body = {
      model_id: model.id,
      version: version.number,
      dataset_id: dataset.id,
      dataset_version: source.number,
      name,
      keep,
      inputs: Object.fromEntries(fed.filter(([, names]) => names.length)),
      memory_gb: 0,
      ...toRequest(choice),
    };
    start.mutate(body, { onSuccess: ({ id }) => void navigate(to.batch(id)) });
  }

  const versionLabel = (each: { number: number; aliases?: string[] }) =>
    [t("common.versionNumber", { number: each.number }), ...(each.aliases ?? [])].join(" · ");
  return (
    <FormDialog
      title={t("batches.start")}
      submit={t("batches.confirm")}
      size={560}
      request={start}
      incomplete={!version || !source}
      onClose={onClose}
      onSubmit={submit}
    >
      <SimpleGrid cols={2} spacing="sm" verticalSpacing="xs">
        <ModelSelect
          value={model}
          onChange={({ id }) => {
            setModelId(id);
            setNumber(undefined);
            start.reset();
          }}
        />
        <Select
          label={t("batches.modelVersion")}
          allowDeselect={false}
          disabled={!model}
          data={(model?.versions ?? []).map((each) => ({ value: String(each.number), label: versionLabel(each) }))}
          value={version ? String(version.number) : null}
          onChange={(next) => setNumber(Number(next))}
        />
        <DatasetSelect
          label={t("batches.dataset")}
          value={datasetId}
          onChange={(id) => {
            setDatasetId(id);
            setDatasetNumber(undefined);
            forgetColumns();
          }}
        />
        <Select
          label={t("batches.datasetVersion")}
          allowDeselect={false}
          disabled={!dataset}
          data={(dataset?.versions ?? []).map((each) => ({ value: String(each.number), label: versionLabel(each) }))}
          value={dataset ? String(datasetNumber ?? dataset.latest.number) : null}
          onChange={(next) => {
            setDatasetNumber(Number(next));
            forgetColumns();
          }}
        />
      </SimpleGrid>
      <InputFields
        inputs={inputs}
        columns={columns}
        value={chosen}
        onChange={(next) => {
          setChosen(next);
          start.reset();
        }}
      />
      <TextInput
        label={t("batches.name")}
        description={exists ? t("batches.addsVersion") : undefined}
        inputWrapperOrder={["label", "input", "description"]}
        placeholder={usualName}
        maxLength={100}
        value={typedName}
        onChange={({ target }) => setTypedName(target.value)}
      />
      <KeepField
        columns={dataset?.kind === "table" ? columns : columns.filter((column) => column !== "image")}
        value={keep}
        onChange={setKeep}
      />
      {showsHardware ? (
        <HardwareFields choice={choice} onChange={setChoice} />
      ) : (
        <Anchor component="button" type="button" fz="sm" ta="left" onClick={() => setShowsHardware(true)}>
          {t("batches.hardware")}
        </Anchor>
      )}
    </FormDialog>
  );
}
