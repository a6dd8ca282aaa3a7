import { Box, NumberInput, Radio, Select, SimpleGrid, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import classes from "@/features/notebooks/components/notebooks.module.css";
import { gpusAreTaken, sameSize, type Size } from "@/features/notebooks/sizes";
import type { Sizing } from "@/features/notebooks/useSizing";
import { useWording } from "@/features/notebooks/useWording";
import { useAmounts } from "@/features/resources/useAmounts";
import { gpuAmount } from "@/features/workloads/choice";

const CUSTOM = "custom";

interface Props {
  sizing: Sizing;
  size: Size;
  onChange: (size: Size) => void;
}

export function SizeFields({ sizing, size, onChange }: Props) {
  const { t } = useTranslation();
  const words = useWording();
  const { presets, standing } = sizing;
  const [custom, setCustom] = useState(false);
  const chosen = (!custom && presets.find((preset) => sameSize(preset.size, size))?.name) || CUSTOM;

  function choose(name: string) {
    const preset = presets.find((each) => each.name === name);
    setCustom(!preset);
    if (preset) onChange(preset.size);
  }

  return (
    <Stack gap="sm">
      <Radio.Group aria-label={t("notebooks.size.title")} value={chosen} onChange={choose}>
        <Box className={classes.sizes}>
          {presets.map(({ name, size: { cpus, memoryGb, gpus }, allowed }) => (
            <Radio.Card key={name} value={name} disabled={!allowed} className={classes.card}>
              <Text fw={600}>{t(`notebooks.size.presets.${name}`)}</Text>
              <Text size="xs" c="dimmed">
                {words.cpus(Number(cpus))} · {words.memory(Number(memoryGb))}
              </Text>
              <Text size="xs" c="dimmed">
                {!allowed ? t("notebooks.size.overQuota") : gpus ? words.gpus(gpus) : t("notebooks.size.noGpu")}
              </Text>
            </Radio.Card>
          ))}
          <Radio.Card value={CUSTOM} className={classes.card}>
            <Text fw={600}>{t("notebooks.size.custom")}</Text>
            <Text size="xs" c="dimmed">
              {t("notebooks.size.customText")}
            </Text>
          </Radio.Card>
        </Box>
      </Radio.Group>
      {chosen === CUSTOM && (
        <Amounts
          sizing={sizing}
          size={size}
          onChange={(next) => {
            // Otherwise the fields would vanish under the caret on passing through a preset's numbers.
            setCustom(true);
            onChange(next);
          }}
        />
      )}
      {standing && <Allowance standing={standing} size={size} />}
    </Stack>
  );
}

function Amounts({ sizing: { offer, room }, size, onChange }: Props) {
  const { t } = useTranslation();
  const { amount, model: modelName } = useAmounts();
  const whole = Array.from({ length: offer.max_gpus }, (_, index) => index + 1);
  const amounts = new Set([0, ...(whole.length ? [0.25, 0.5] : []), ...whole, size.gpus]);

  function number(field: "cpus" | "memoryGb") {
    const most = Math.floor(room[field] * 100) / 100;
    return {
      decimalScale: 2,
      value: size[field],
      error: Number(size[field]) > most && t("notebooks.size.atMost", { amount: amount(most) }),
      onChange: (value: number | string) => onChange({ ...size, [field]: value }),
    };
  }

  return (
    <SimpleGrid cols={4} spacing="sm">
      <NumberInput label={t("hardware.cpus")} min={0.01} {...number("cpus")} />
      <NumberInput
        label={t("hardware.memoryGb")}
        placeholder={t("hardware.automatic")}
        min={0}
        {...number("memoryGb")}
      />
      <Select
        label={t("hardware.gpus")}
        allowDeselect={false}
        data={[...amounts].map((gpus) => ({
          value: String(gpus),
          label: gpus ? gpuAmount(gpus) : t("common.none"),
          disabled: gpus > room.gpus,
        }))}
        value={String(size.gpus)}
        onChange={(value) => onChange({ ...size, gpus: Number(value) })}
      />
      <Select
        label={t("hardware.gpuModel")}
        placeholder={t("hardware.any")}
        disabled={!size.gpus}
        clearable
        data={offer.gpu_models.map(({ model }) => ({ value: model, label: modelName(model) }))}
        value={size.gpuModel || null}
        onChange={(value) => onChange({ ...size, gpuModel: value ?? "" })}
      />
    </SimpleGrid>
  );
}

/** What the team holds of its quota, and whether this size would have to wait for it. */
function Allowance({ standing, size }: { standing: Schemas["TeamQuotaOut"]; size: Size }) {
  const { t } = useTranslation();
  const { amount, model } = useAmounts();
  const { team, quota, gpus, cpus_held, memory_gb_held } = standing;
  const held = (what: string, now: number, most: number | null) =>
    most !== null && t("notebooks.size.held", { what, held: amount(now), most: amount(most) });
  return (
    <Text component="div" size="xs" c="dimmed">
      <Facts>
        {t("notebooks.size.charged", { team })}
        {gpus.map((use) => held(t("notebooks.size.gpusOf", { model: model(use.gpu_model) }), use.held, use.guaranteed))}
        {held(t("hardware.cpus"), cpus_held, quota.cpus)}
        {held(t("hardware.memoryGb"), memory_gb_held, quota.memory_gb)}
      </Facts>
      {gpusAreTaken(size, standing) && (
        <Text role="status" inherit c="var(--mantine-color-orange-light-color)" mt={2}>
          {t("notebooks.size.mayWait")}
        </Text>
      )}
    </Text>
  );
}
