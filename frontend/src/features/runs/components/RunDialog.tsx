import { Divider, Switch, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import { ArgumentFields } from "@/features/parameters/components/ArgumentFields";
import type { Arguments, Parameter } from "@/features/parameters/parameters";
import { useStartRun } from "@/features/runs/api/runs";
import type { Choice } from "@/features/workloads/choice";
import { HardwareFields } from "@/features/workloads/components/HardwareFields";

interface Props {
  pipelineId: string;
  parameters: Parameter[];
  workers: number;
  initial: Choice;
  save: () => Promise<void>;
  onStarted: (choice: Choice) => void;
  onClose: () => void;
}

export function RunDialog({ pipelineId, parameters, workers, initial, save, onStarted, onClose }: Props) {
  const { t } = useTranslation();
  const [choice, setChoice] = useState(initial);
  const [afresh, setAfresh] = useState(false);
  const [values, setValues] = useState<Arguments>({});
  const start = useStartRun(pipelineId, save, { inlineError: true });
  return (
    <FormDialog
      title={t(parameters.length ? "parameters.runWith" : "hardware.choose")}
      submit={t("editor.run")}
      request={start}
      onClose={onClose}
      onSubmit={() =>
        start.mutate(
          { choice, use_cache: !afresh, parameters: values },
          {
            onSuccess: () => {
              onStarted(choice);
              onClose();
            },
          },
        )
      }
    >
      <ArgumentFields parameters={parameters} values={values} onChange={setValues} />
      {parameters.length > 0 && <Divider color="var(--line)" />}
      {workers > 1 && <Text c="dimmed">{t("hardware.forEachWorker", { workers })}</Text>}
      <HardwareFields choice={choice} onChange={setChoice} workers={workers} />
      <Switch
        label={t("dock.afresh")}
        description={t("dock.afreshText")}
        checked={afresh}
        onChange={({ target }) => setAfresh(target.checked)}
      />
    </FormDialog>
  );
}
