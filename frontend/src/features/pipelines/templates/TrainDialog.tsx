import { NumberInput, Select, SimpleGrid, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FormDialog } from "@/components/FormDialog";
import { useResources } from "@/features/catalogue/api/resources";
import { useDataset } from "@/features/datasets/api/datasets";
import { DatasetSelect } from "@/features/datasets/components/DatasetSelect";
import { useCreateFromTemplate } from "@/features/pipelines/api/pipelines";
import { useTemplates } from "@/features/pipelines/api/templates";
import { suggestModelName } from "@/features/pipelines/modelName";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { TemplateCards } from "./TemplateCards";

export function TrainDialog({ initial, onClose }: { initial: string | null; onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const create = useCreateFromTemplate(useProjectId());
  const [datasetId, setDatasetId] = useState(initial);
  const [picked, setPicked] = useState<string>();
  const [target, setTarget] = useState<string | null>(null);
  const [typedName, setName] = useState<string>();
  const [model, setModel] = useState<string | null>(null);
  const [budget, setBudget] = useState<string | number>("");

  const dataset = useDataset(datasetId).data;
  const data = dataset && dataset.kind !== "table" ? "images" : "table";
  const all = useTemplates();
  const templates = all.data?.filter((one) => one.data === "any" || one.data === data) ?? [];
  const template = templates.find((one) => one.name === picked) ?? templates[0];
  const asksTarget = template?.target === "required" && data === "table";
  const name = template?.trains ? (typedName ?? (dataset ? suggestModelName(dataset.name) : "")) : (model ?? "");
  const body = datasetId &&
    template &&
    (target !== null || !asksTarget) &&
    name.trim() && {
      template: template.name,
      dataset_id: datasetId,
      target: asksTarget ? (target ?? "") : "",
      model_name: name,
      budget_seconds: (template.budget && Number(budget)) || null,
    };
  return (
    <FormDialog
      size={680}
      title={t("train.title")}
      submit={t("train.submit")}
      request={{ isPending: create.isPending, error: create.error ?? all.error }}
      incomplete={!body}
      onClose={onClose}
      onSubmit={() =>
        body && create.mutate({ ...body, workers: 1 }, { onSuccess: ({ id }) => void navigate(to.pipeline(id)) })
      }
    >
      <SimpleGrid cols={2} spacing="xs">
        <DatasetSelect
          label={t("train.dataset")}
          value={datasetId}
          onChange={(id) => {
            setDatasetId(id);
            setTarget(null);
          }}
        />
        {asksTarget && (
          <Select
            key={datasetId}
            searchable
            allowDeselect={false}
            label={t("train.target")}
            placeholder={t("train.targetText")}
            nothingFoundMessage={t("list.noMatch")}
            disabled={!dataset}
            data={dataset?.latest.columns.map((column) => column.name)}
            value={target}
            onChange={setTarget}
          />
        )}
      </SimpleGrid>
      {template && <TemplateCards templates={templates} value={template.name} onChange={setPicked} />}
      <SimpleGrid cols={2} spacing="xs">
        {template?.trains === false ? (
          <ModelSelect value={model} onChange={setModel} />
        ) : (
          <TextInput
            label={t("train.name")}
            description={t("train.nameText")}
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
        )}
        {template?.budget && (
          <NumberInput
            label={t("train.budget")}
            description={t("train.budgetText")}
            placeholder={template.name === "auto" ? "60" : t("train.noLimit")}
            min={1}
            value={budget}
            onChange={setBudget}
          />
        )}
      </SimpleGrid>
    </FormDialog>
  );
}

function ModelSelect({ value, onChange }: { value: string | null; onChange: (name: string | null) => void }) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState("");
  const found = useResources("model", useProjectId(), typed === value ? "" : typed);
  return (
    <Select
      searchable
      allowDeselect={false}
      label={t("train.model")}
      error={found.error?.message}
      placeholder={t("fields.model.choose")}
      nothingFoundMessage={t(typed ? "list.noMatch" : "fields.model.none")}
      data={[...new Set([...(found.data ?? []).map((one) => one.value), ...(value ? [value] : [])])]}
      value={value}
      onSearchChange={setTyped}
      onChange={onChange}
    />
  );
}
