import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FormDialog } from "@/components/FormDialog";
import { useStartRun } from "@/features/runs/api/runs";
import type { Choice } from "@/features/workloads/choice";
import { HardwareFields } from "@/features/workloads/components/HardwareFields";
import { useProjectPaths } from "@/lib/route";

interface Props {
  pipelineId: string;
  initial: Choice;
  save: () => Promise<void>;
  onStarted: (choice: Choice) => void;
  onClose: () => void;
}

export function RunDialog({ pipelineId, initial, save, onStarted, onClose }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const [choice, setChoice] = useState(initial);
  const start = useStartRun(pipelineId, save, { inlineError: true });
  return (
    <FormDialog
      title={t("hardware.choose")}
      submit={t("editor.run")}
      request={start}
      onClose={onClose}
      onSubmit={() =>
        start.mutate(choice, {
          onSuccess: (run) => {
            onStarted(choice);
            void navigate(to.run(run.id));
          },
        })
      }
    >
      <HardwareFields choice={choice} onChange={setChoice} />
    </FormDialog>
  );
}
