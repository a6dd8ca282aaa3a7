import { Button } from "@mantine/core";
import { IconCube } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { OpenInNotebook } from "@/features/notebooks/components/OpenInNotebook";
import type { Run } from "@/features/runs/api/runs";
import { CancelButton } from "@/features/workloads/components/CancelButton";
import { useProjectPaths } from "@/lib/route";

import { ExportMenu } from "./ExportMenu";

export function RunActions({ run }: { run: Run }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  return (
    <>
      <OpenInNotebook source={{ kind: "run", id: run.id }} iconOnly={run.models.length > 1} />
      <ExportMenu runId={run.id} />
      {run.pipeline_id && (
        <Button component={Link} to={to.pipeline(run.pipeline_id)} variant="default">
          {t("runs.editPipeline")}
        </Button>
      )}
      <CancelButton workload={run} label={t("runs.cancel")} />
      {run.models.map(({ model_id, name, number }) => (
        <Button
          key={`${model_id} ${number}`}
          component={Link}
          to={to.model(model_id, number)}
          leftSection={<IconCube size={16} />}
        >
          {run.models.length > 1 ? t("models.named", { name, number }) : t("runs.openModel")}
        </Button>
      ))}
    </>
  );
}
