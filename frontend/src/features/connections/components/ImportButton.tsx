import { type ButtonProps, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import type { Schemas } from "@/api/client";
import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { useImport } from "@/features/connections/api/contents";
import { useProjectPaths } from "@/lib/route";

interface What {
  connectionId: string;
  selection: Schemas["SelectionIn"];
  /** The name that is suggested for the dataset. */
  name: string;
}

export function ImportButton({ connectionId, selection, name, ...button }: What & ButtonProps) {
  const what = { connectionId, selection, name };
  return <DialogButton {...button} dialog={(close) => <ImportDialog {...what} onClose={close} />} />;
}

function ImportDialog({ connectionId, selection, name: suggested, onClose }: What & { onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const [name, setName] = useInputState(suggested.slice(0, 100));
  const start = useImport(connectionId);
  return (
    <FormDialog
      title={t("connections.importTitle")}
      submit={t("connections.import")}
      request={start}
      incomplete={!name.trim()}
      onClose={onClose}
      onSubmit={() => start.mutate({ ...selection, name }, { onSuccess: ({ id }) => void navigate(to.import(id)) })}
    >
      <TextInput
        data-autofocus
        label={t("connections.datasetName")}
        description={t("connections.datasetNameText")}
        maxLength={100}
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}
