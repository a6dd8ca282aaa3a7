import { Text } from "@mantine/core";
import { IconRocket } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import type { Schemas } from "@/api/client";
import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { ForMembers } from "@/components/ForMembers";
import { useDeploy, useEndpointOf } from "@/features/endpoints/api/endpoints";
import { handOverKey } from "@/features/endpoints/freshKey";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { Breaks } from "./Breaks";
import { isComplete, NO_TRIAL, TrialFields, trialOrder } from "./TrialFields";

interface Props {
  model: { id: string; name: string };
  version: number;
}

export function DeployButton(props: Props) {
  const { t } = useTranslation();
  return (
    <ForMembers>
      <DialogButton
        leftSection={<IconRocket size={16} />}
        dialog={(close) => <DeployDialog {...props} onClose={close} />}
      >
        {t("deploy.action")}
      </DialogButton>
    </ForMembers>
  );
}

function DeployDialog({ model, version, onClose }: Props & { onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const projectId = useProjectId();
  const deploy = useDeploy(projectId);
  const existing = useEndpointOf(projectId, model);
  const answering = existing?.serving_version ?? version;
  const [trial, setTrial] = useState(NO_TRIAL);

  function open({ endpoint, key }: Schemas["DeploymentOut"]) {
    handOverKey(endpoint.id, key);
    void navigate(to.endpoint(endpoint.id) + (endpoint.candidate ? "/rollout" : ""));
  }

  return (
    <FormDialog
      title={t("deploy.title", { name: model.name, number: version })}
      submit={t("deploy.action")}
      request={deploy}
      incomplete={!isComplete(trial)}
      onClose={onClose}
      onSubmit={() => deploy.mutate({ model_id: model.id, version, ...trialOrder(trial) }, { onSuccess: open })}
    >
      <Text>{t(existing ? "deploy.again" : "deploy.text")}</Text>
      {answering !== version && <Breaks modelId={model.id} from={answering} to={version} />}
      {answering !== version && <TrialFields trial={trial} onChange={setTrial} />}
    </FormDialog>
  );
}
