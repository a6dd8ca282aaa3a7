import { Autocomplete, Input, NumberInput, SegmentedControl, Select, SimpleGrid, Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import type { Offer, Source } from "@/features/sweeps/api/sources";
import { aimedAt, type Search } from "@/features/sweeps/search";

interface Props {
  kind: Source["kind"];
  offer: Offer;
  search: Search;
  onChange: (search: Search) => void;
}

export function ObjectiveFields({ kind, offer, search, onChange }: Props) {
  const { t } = useTranslation();
  const metric = {
    label: t("sweeps.form.metric"),
    data: offer.metrics.map(({ name }) => name),
    value: search.metric,
    onChange: (name: string | null) => onChange({ ...search, ...aimedAt(name ?? "", offer, search.goal) }),
  };
  return (
    <Section title={t("sweeps.form.objective")} description={t(`sweeps.form.objectiveText.${kind}`)}>
      <SimpleGrid spacing="sm" style={{ gridTemplateColumns: "minmax(0, 1fr) 130px 150px" }}>
        {kind === "job" ? (
          <Autocomplete {...metric} placeholder="val_loss" filter={({ options }) => options} />
        ) : (
          <Select
            {...metric}
            searchable
            allowDeselect={false}
            error={offer.metrics.length === 0 && t("sweeps.form.noMetrics")}
          />
        )}
        <Select
          label={t("sweeps.form.goal")}
          allowDeselect={false}
          data={(["minimize", "maximize"] as const).map((value) => ({ value, label: t(`sweeps.form.goals.${value}`) }))}
          value={search.goal}
          onChange={(goal) => onChange({ ...search, goal: goal as Search["goal"] })}
        />
        <Select
          label={t("sweeps.form.summary")}
          allowDeselect={false}
          data={(["last", "best"] as const).map((value) => ({ value, label: t(`sweeps.form.summaries.${value}`) }))}
          value={search.summary}
          onChange={(summary) => onChange({ ...search, summary: summary as Search["summary"] })}
        />
      </SimpleGrid>
    </Section>
  );
}

export function SearchFields({ offer, search, gridSize, onChange }: Omit<Props, "kind"> & { gridSize: number }) {
  const { t } = useTranslation();
  const curves = offer.metrics.filter(({ name, goal, is_curve }) => is_curve && goal && name !== search.metric);
  const isGrid = search.sampler === "grid";

  function count(field: "trials" | "parallel" | "warmup", max?: number) {
    const set = (value: number | string) => onChange({ ...search, [field]: value });
    return { min: 1, max, allowDecimal: false, value: search[field], onChange: set };
  }

  return (
    <Section title={t("sweeps.form.search")}>
      <Stack gap="xs">
        <SegmentedControl
          fullWidth
          aria-label={t("sweeps.form.sampler")}
          data={(["tpe", "random", "grid"] as const).map((value) => ({ value, label: t(`sweeps.samplers.${value}`) }))}
          value={search.sampler}
          onChange={(sampler) => onChange({ ...search, sampler })}
        />
        <Input.Description>{t(`sweeps.form.samplerText.${search.sampler}`)}</Input.Description>
        <SimpleGrid cols={2} spacing="sm">
          <NumberInput
            label={t("sweeps.trials")}
            {...count("trials", 1000)}
            {...(isGrid && { disabled: true, value: Number.isFinite(gridSize) ? gridSize : "" })}
          />
          <NumberInput label={t("sweeps.atOnce")} {...count("parallel", 64)} />
          <Select
            label={t("sweeps.form.pruner")}
            allowDeselect={false}
            data={(["median", "halving", "none"] as const).map((value) => ({
              value,
              label: t(`sweeps.form.pruners.${value}`),
            }))}
            value={search.pruner}
            onChange={(pruner) => onChange({ ...search, pruner: pruner as Search["pruner"] })}
          />
          <NumberInput label={t("sweeps.form.warmup")} disabled={search.pruner === "none"} {...count("warmup")} />
        </SimpleGrid>
        <Input.Description>
          {t(`sweeps.form.prunerText.${search.pruner}`, { count: Number(search.warmup) || 1 })}
        </Input.Description>
        {search.pruner !== "none" && curves.length > 0 && (
          <Select
            clearable
            label={t("sweeps.form.curve")}
            placeholder={t("hardware.automatic")}
            data={curves.map(({ name }) => name)}
            value={search.curve || null}
            onChange={(curve) => onChange({ ...search, curve: curve ?? "" })}
          />
        )}
      </Stack>
    </Section>
  );
}
