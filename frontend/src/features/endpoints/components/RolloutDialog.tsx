import { Select, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { FormDialog } from "@/components/FormDialog";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { useRollOut, useVersions } from "@/features/endpoints/api/rollouts";

import { Breaks } from "./Breaks";
import { isComplete, NO_TRIAL, type Trial, TrialFields, trialOrder } from "./TrialFields";

export function RolloutDialog({ endpoint, onClose }: { endpoint: Endpoint; onClose: () => void }) {
  const { t } = useTranslation();
  const { candidate, serving_version } = endpoint;
  const { data: model, error } = useVersions(endpoint.version.model_id);
  const rollOut = useRollOut(endpoint.id);
  const [chosen, setChosen] = useState(candidate?.version);
  const [trial, setTrial] = useState<Trial>(
    candidate ? { way: candidate.trial, percent: candidate.percent } : NO_TRIAL,
  );
  const version = chosen ?? model?.latest.number;
  const canTry = serving_version !== null && version !== serving_version;
  const asked = canTry ? trial : NO_TRIAL;

  function label(number: number): string {
    const aliases = Object.entries(model?.aliases ?? {}).flatMap(([name, held]) => (held === number ? [name] : []));
    const answering = number === serving_version ? [t("rollout.roles.serving")] : [];
    return [t("common.versionNumber", { number }), ...aliases, ...answering].join(" · ");
  }

  return (
    <FormDialog
      title={t("rollout.dialog")}
      submit={t("rollout.submit")}
      request={rollOut}
      incomplete={version === undefined || !isComplete(asked)}
      onClose={onClose}
      onSubmit={() => rollOut.mutate({ version, ...trialOrder(asked) }, { onSuccess: onClose })}
    >
      <ErrorNote error={error} />
      <Select
        label={t("common.version")}
        allowDeselect={false}
        data={(model?.versions ?? []).map(({ number }) => ({ value: String(number), label: label(number) }))}
        value={version === undefined ? null : String(version)}
        onChange={(number) => setChosen(Number(number))}
      />
      {canTry && version !== undefined && (
        <Breaks modelId={endpoint.version.model_id} from={serving_version} to={version} />
      )}
      {canTry && <TrialFields trial={trial} onChange={setTrial} />}
      <Text c="dimmed" size="xs">
        {t("rollout.checked")}
      </Text>
    </FormDialog>
  );
}
