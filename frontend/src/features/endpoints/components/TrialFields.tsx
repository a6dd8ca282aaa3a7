import { NumberInput, Radio, Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";

const WAYS = ["replace", "canary", "shadow"] as const;

export interface Trial {
  way: (typeof WAYS)[number];
  percent: number | string;
}

export const NO_TRIAL: Trial = { way: "replace", percent: 10 };

export function isComplete({ way, percent }: Trial): boolean {
  return way === "replace" || (Number(percent) > 0 && Number(percent) <= 100);
}

export function trialOrder({ way, percent }: Trial): { canary?: number; shadow?: number } {
  return way === "replace" ? {} : { [way]: Number(percent) };
}

/** How a version is to join the one that answers. */
export function TrialFields({ trial, onChange }: { trial: Trial; onChange: (trial: Trial) => void }) {
  const { t } = useTranslation();
  return (
    <>
      <Radio.Group
        label={t("rollout.how")}
        value={trial.way}
        onChange={(way) => onChange({ ...trial, way: WAYS.find((each) => each === way) ?? "replace" })}
      >
        <Stack gap="xs" mt={6}>
          {WAYS.map((way) => (
            <Radio key={way} value={way} label={t(`rollout.ways.${way}`)} description={t(`rollout.wayTexts.${way}`)} />
          ))}
        </Stack>
      </Radio.Group>
      {trial.way !== "replace" && (
        <NumberInput
          label={t("rollout.percent")}
          min={0.01}
          max={100}
          decimalScale={2}
          value={trial.percent}
          onChange={(percent) => onChange({ ...trial, percent })}
        />
      )}
    </>
  );
}
