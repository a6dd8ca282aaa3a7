import { NumberInput, Radio, Stack } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import { type Experiment, useChangeExperiment } from "@/features/tracking/api/experiments";

const RULES = ["site", "always", "days"] as const;

export function RetentionDialog({ experiment, onClose }: { experiment: Experiment; onClose: () => void }) {
  const { t } = useTranslation();
  const { id, retention_days: current, site_retention_days: usual } = experiment;
  const change = useChangeExperiment(id);
  const [rule, setRule] = useState<string>(current === null ? "site" : current === 0 ? "always" : "days");
  const [days, setDays] = useState<string | number>(current || 90);
  const what = usual ? t("tracking.dayCount", { count: usual }) : t("tracking.retentions.always").toLowerCase();
  const retention_days = rule === "site" ? null : rule === "always" ? 0 : Number(days);
  return (
    <FormDialog
      title={t("tracking.retention")}
      submit={t("tracking.save")}
      request={change}
      incomplete={rule === "days" && !retention_days}
      onSubmit={() => change.mutate({ retention_days }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Radio.Group description={t("tracking.retentionText")} value={rule} onChange={setRule}>
        <Stack gap="xs" mt="sm">
          {RULES.map((each) => (
            <Radio key={each} value={each} label={t(`tracking.retentions.${each}`, { what })} />
          ))}
        </Stack>
      </Radio.Group>
      {rule === "days" && (
        <NumberInput
          label={t("tracking.days")}
          min={1}
          max={36_500}
          allowDecimal={false}
          value={days}
          onChange={setDays}
        />
      )}
    </FormDialog>
  );
}
