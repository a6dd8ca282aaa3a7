import { Button, Tooltip } from "@mantine/core";
import { IconHammer } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { type Environment, useBuildEnvironment, useDeleteEnvironment } from "@/features/environments/api/environments";
import { useWorkload } from "@/features/workloads/api/workloads";
import { CancelButton } from "@/features/workloads/components/CancelButton";
import { useProjectPaths } from "@/lib/route";

import { EnvironmentDialog } from "./EnvironmentDialog";

export function Actions({ environment }: { environment: Environment }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const remove = useDeleteEnvironment(environment);
  const { name, preset, state, build } = environment;

  function askToDelete() {
    confirm({
      title: t("common.deleteQuestion", { name }),
      text: t("environments.deleteText"),
      action: t("common.delete"),
      onConfirm: () => remove.mutate(undefined, { onSuccess: () => void navigate(to.environments) }),
    });
  }

  return (
    <>
      {!preset && (
        <Button variant="default" onClick={askToDelete}>
          {t("common.delete")}
        </Button>
      )}
      <DialogButton
        variant="default"
        dialog={(close) => <EnvironmentDialog environment={environment} onClose={close} />}
      >
        {t(preset ? "environments.startFrom" : "environments.edit")}
      </DialogButton>
      {state === "building" && build ? <Cancel key={build.id} id={build.id} /> : <Build environment={environment} />}
    </>
  );
}

function Build({ environment }: { environment: Environment }) {
  const { t } = useTranslation();
  const build = useBuildEnvironment(environment);
  const pending = build.isPending ? build.variables : undefined;
  return (
    <>
      {environment.lock?.versions && (
        <Tooltip label={t("environments.upgradeHint")} multiline maw={300}>
          <Button variant="default" loading={pending?.upgrade} onClick={() => build.mutate({ upgrade: true })}>
            {t("environments.upgrade")}
          </Button>
        </Tooltip>
      )}
      {environment.state !== "locked" && (
        <Button
          leftSection={<IconHammer size={16} />}
          loading={pending?.upgrade === false}
          onClick={() => build.mutate({ upgrade: false })}
        >
          {t("environments.build")}
        </Button>
      )}
    </>
  );
}

function Cancel({ id }: { id: string }) {
  const { t } = useTranslation();
  const workload = useWorkload(id).data;
  return workload && <CancelButton workload={workload} label={t("environments.cancel")} />;
}
