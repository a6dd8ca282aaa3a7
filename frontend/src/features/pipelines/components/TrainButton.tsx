import { type ButtonProps, Select, Text, TextInput } from "@mantine/core";
import { IconSparkles } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { ForMembers } from "@/components/ForMembers";
import { useDataset } from "@/features/datasets/api/datasets";
import { DatasetSelect } from "@/features/datasets/components/DatasetSelect";
import { useCreateFromTemplate } from "@/features/pipelines/api/pipelines";
import { suggestModelName } from "@/features/pipelines/modelName";
import { useProjectId, useProjectPaths } from "@/lib/route";

/** Makes a ready pipeline from the `mlp` template and opens it. */
export function TrainButton({ datasetId, ...button }: ButtonProps & { datasetId?: string }) {
  const { t } = useTranslation();
  return (
    <ForMembers>
      <DialogButton
        {...button}
        leftSection={<IconSparkles size={16} />}
        dialog={(close) => <TrainDialog initial={datasetId ?? null} onClose={close} />}
      >
        {t("train.title")}
      </DialogButton>
    </ForMembers>
  );
}

function TrainDialog({ initial, onClose }: { initial: string | null; onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const create = useCreateFromTemplate(useProjectId());
  const [datasetId, setDatasetId] = useState(initial);
  const [target, setTarget] = useState<string | null>(null);
  const [typedName, setName] = useState<string>();
  const dataset = useDataset(datasetId).data;
  const name = typedName ?? (dataset ? suggestModelName(dataset.name) : "");
  const body = datasetId &&
    target !== null &&
    name.trim() && { template: "mlp", dataset_id: datasetId, target, model_name: name };
  return (
    <FormDialog
      title={t("train.title")}
      submit={t("train.submit")}
      request={create}
      incomplete={!body}
      onClose={onClose}
      onSubmit={() => body && create.mutate(body, { onSuccess: ({ id }) => void navigate(to.pipeline(id)) })}
    >
      <Text c="dimmed">{t("train.text")}</Text>
      <DatasetSelect
        label={t("train.dataset")}
        value={datasetId}
        onChange={(id) => {
          setDatasetId(id);
          setTarget(null);
        }}
      />
      <Select
        key={datasetId}
        searchable
        allowDeselect={false}
        label={t("train.target")}
        description={t("train.targetText")}
        placeholder={t("params.chooseColumn")}
        nothingFoundMessage={t("list.noMatch")}
        disabled={!dataset}
        data={dataset?.latest.columns.map((column) => column.name)}
        value={target}
        onChange={setTarget}
      />
      <TextInput
        label={t("train.name")}
        description={t("train.nameText")}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
    </FormDialog>
  );
}
