import { Checkbox, NumberInput, Select, SimpleGrid } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { useOffer } from "@/features/workloads/api/hardware";
import { type Choice, gpuAmount } from "@/features/workloads/choice";

interface Props {
  choice: Choice;
  onChange: (choice: Choice) => void;
  /** A script has a default memory limit, and its workers are chosen here. A run's come from its Train nodes. */
  script?: boolean;
  /** How many a run's Train nodes ask for. */
  workers?: number;
}

export function HardwareFields({ choice, onChange, script, workers = script ? Number(choice.workers) : 1 }: Props) {
  const { t } = useTranslation();
  const offer = useOffer().data;
  const models = offer?.gpu_models ?? [];
  const whole = Array.from({ length: offer?.max_gpus ?? 0 }, (_, index) => index + 1);
  const amounts = whole.length ? [0, 0.25, 0.5, ...whole] : [0];
  const allSimulated = models.length > 0 && models.every((model) => model.simulated);

  function number(field: Exclude<keyof Choice, "gpus" | "gpuModel" | "preemptible">) {
    return { value: choice[field], onChange: (value: number | string) => onChange({ ...choice, [field]: value }) };
  }

  return (
    <>
      <SimpleGrid cols={2} spacing="sm" verticalSpacing="xs">
        <Select
          label={t("hardware.gpus")}
          allowDeselect={false}
          data={amounts.map((gpus) => ({ value: String(gpus), label: gpus ? gpuAmount(gpus) : t("common.none") }))}
          value={String(choice.gpus)}
          onChange={(value) => onChange({ ...choice, gpus: Number(value) })}
        />
        <Select
          label={t("hardware.gpuModel")}
          placeholder={t(allSimulated ? "hardware.anySimulated" : "hardware.any")}
          disabled={!choice.gpus}
          clearable
          data={models.map(({ model, simulated }) => ({
            value: model,
            label: simulated ? t("hardware.simulatedModel") : model,
          }))}
          value={choice.gpuModel || null}
          onChange={(value) => onChange({ ...choice, gpuModel: value ?? "" })}
        />
        <NumberInput label={t("hardware.cpus")} min={0.01} decimalScale={2} {...number("cpus")} />
        <NumberInput
          label={t("hardware.memoryGb")}
          placeholder={t(script ? "hardware.automatic" : "hardware.noLimit")}
          min={0}
          decimalScale={2}
          {...number("memoryGb")}
        />
      </SimpleGrid>
      <SimpleGrid cols={script ? 2 : 3} spacing="sm" verticalSpacing="xs" mt={-6}>
        <NumberInput label={t("hardware.minutes")} placeholder={t("common.none")} min={1} {...number("minutes")} />
        <NumberInput label={t("failure.retries")} min={0} max={10} allowDecimal={false} {...number("retries")} />
        <NumberInput label={t("hardware.priority")} min={-100} max={100} allowDecimal={false} {...number("priority")} />
        {script && <NumberInput label={t("hardware.workers")} min={1} allowDecimal={false} {...number("workers")} />}
      </SimpleGrid>
      {workers > 1 && (
        <SimpleGrid cols={2} spacing="sm" mt={-6}>
          <NumberInput
            label={t("gang.minWorkers")}
            description={t("gang.minWorkersText")}
            inputWrapperOrder={["label", "input", "description"]}
            placeholder={t("hardware.automatic")}
            min={1}
            max={workers}
            allowDecimal={false}
            {...number("minWorkers")}
          />
          <NumberInput
            label={t("gang.hangMinutes")}
            description={t("gang.hangText")}
            inputWrapperOrder={["label", "input", "description"]}
            placeholder={t("hardware.automatic")}
            min={0}
            decimalScale={2}
            {...number("hangMinutes")}
          />
        </SimpleGrid>
      )}
      <Checkbox
        label={t("hardware.preemptible")}
        description={t(script ? "hardware.preemptibleScript" : "hardware.preemptibleRun")}
        checked={choice.preemptible}
        onChange={({ target }) => onChange({ ...choice, preemptible: target.checked })}
      />
    </>
  );
}
