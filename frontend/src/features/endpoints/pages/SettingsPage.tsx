import {
  Button,
  Checkbox,
  Fieldset,
  Group,
  NumberInput,
  type NumberInputProps,
  Select,
  SimpleGrid,
  Stack,
  Text,
} from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { ForMembers } from "@/components/ForMembers";
import { Section } from "@/components/Section";
import { useConfigure } from "@/features/endpoints/api/rollouts";
import { useEndpointTab } from "@/features/endpoints/tabs";
import { useOffer } from "@/features/workloads/api/hardware";
import { gpuAmount } from "@/features/workloads/choice";
import { useCanEdit } from "@/lib/project";

type Settings = Schemas["EndpointSettings"];
type Numeric = Exclude<keyof Settings, "gpus" | "gpu_model" | "auto_rollback">;
/** Only what was edited is sent, so that a change made elsewhere meanwhile is kept. A number may be half typed. */
type Edits = Partial<Omit<Settings, Numeric> & Record<Numeric, number | string>>;

const KIB = 1024;
const WHOLE = { allowDecimal: false };
const FIELD_ORDER: NumberInputProps["inputWrapperOrder"] = ["label", "input", "description"];

function toBody(edits: Edits): Schemas["EndpointSettingsIn"] {
  const entries = Object.entries(edits).map(([name, value]) => [
    name,
    typeof value === "string" && name !== "gpu_model" ? Number(value) : value,
  ]);
  return Object.fromEntries(entries) as Schemas["EndpointSettingsIn"];
}

export function SettingsPage() {
  const { t } = useTranslation();
  const { endpoint } = useEndpointTab();
  const configure = useConfigure(endpoint.id);
  const models = useOffer().data?.gpu_models ?? [];
  const [edits, setEdits] = useState<Edits>({});
  const shown = { ...endpoint.settings, ...edits };
  const isEdited = Object.keys(edits).length > 0;
  const isBlank = Object.entries(edits).some(([name, value]) => value === "" && name !== "gpu_model");
  const edit = (changes: Edits) => setEdits((before) => ({ ...before, ...changes }));

  function number(name: Numeric, props: NumberInputProps, unit = 1) {
    const value = shown[name];
    return (
      <NumberInput
        label={t(`endpointSettings.labels.${name}`)}
        description={t(`endpointSettings.hints.${name}`)}
        inputWrapperOrder={FIELD_ORDER}
        allowNegative={false}
        value={typeof value === "number" ? value / unit : value}
        onChange={(typed) => edit({ [name]: typeof typed === "number" ? typed * unit : typed })}
        {...props}
      />
    );
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        configure.mutate(toBody(edits), { onSuccess: () => setEdits({}) });
      }}
    >
      <Fieldset variant="unstyled" disabled={!useCanEdit()}>
        <Stack>
          <Section title={t("endpointSettings.scaling")} description={t("endpointSettings.scalingText")}>
            <SimpleGrid cols={5} spacing="sm">
              {number("min_replicas", { ...WHOLE, max: 100 })}
              {number("max_replicas", { ...WHOLE, min: 1, max: 100 })}
              {number("target_concurrency", { min: 0.1, max: 10_000 })}
              {number("scale_down_seconds", { ...WHOLE, min: 1, max: 3600 })}
              {number("idle_seconds", { ...WHOLE, min: 1, max: 604_800, disabled: shown.min_replicas !== 0 })}
            </SimpleGrid>
          </Section>
          <Section title={t("endpointSettings.hardware")} description={t("endpointSettings.hardwareText")}>
            <SimpleGrid cols={4} spacing="sm">
              {number("cpus", { min: 0.01, decimalScale: 2 })}
              {number("memory_gb", { decimalScale: 2 })}
              <Select
                label={t("hardware.gpus")}
                allowDeselect={false}
                data={(models.length || shown.gpus ? [0, 0.25, 0.5, 1] : [0]).map((gpus) => ({
                  value: String(gpus),
                  label: gpus ? gpuAmount(gpus) : t("common.none"),
                }))}
                value={String(shown.gpus)}
                onChange={(gpus) => edit({ gpus: Number(gpus), ...(gpus === "0" && { gpu_model: "" }) })}
              />
              <Select
                label={t("hardware.gpuModel")}
                placeholder={t("hardware.any")}
                disabled={!shown.gpus}
                clearable
                data={models.map(({ model, simulated }) => ({
                  value: model,
                  label: simulated ? t("hardware.simulatedModel") : model,
                }))}
                value={shown.gpu_model || null}
                onChange={(model) => edit({ gpu_model: model ?? "" })}
              />
            </SimpleGrid>
          </Section>
          <Section title={t("endpointSettings.requests")}>
            <SimpleGrid cols={4} spacing="sm">
              {number("timeout_seconds", { min: 0.01, max: 100 })}
              {number("max_queue", { ...WHOLE, min: 1, max: 100_000 })}
              {number("max_body_bytes", { ...WHOLE, min: 1, max: 32 * KIB }, KIB)}
              {number("capture_percent", { max: 100 })}
            </SimpleGrid>
          </Section>
          <Section title={t("endpointSettings.rollouts")}>
            <SimpleGrid cols={2} spacing="sm">
              <Checkbox
                label={t("endpointSettings.labels.auto_rollback")}
                description={t("endpointSettings.hints.auto_rollback")}
                checked={shown.auto_rollback}
                onChange={({ target }) => edit({ auto_rollback: target.checked })}
              />
              {number("rollback_error_percent", { max: 99, disabled: !shown.auto_rollback })}
            </SimpleGrid>
          </Section>
          <ErrorNote error={configure.error} />
          <ForMembers>
            <Group justify="flex-end" gap="xs">
              <Text c="dimmed" aria-live="polite">
                {configure.isSuccess && !isEdited && t("endpointSettings.saved")}
              </Text>
              <Button
                variant="default"
                disabled={!isEdited}
                onClick={() => {
                  setEdits({});
                  configure.reset();
                }}
              >
                {t("endpointSettings.discard")}
              </Button>
              <Button type="submit" loading={configure.isPending} disabled={!isEdited || isBlank}>
                {t("endpointSettings.save")}
              </Button>
            </Group>
          </ForMembers>
        </Stack>
      </Fieldset>
    </form>
  );
}
