import {
  Accordion,
  Checkbox,
  NumberInput,
  SegmentedControl,
  Select,
  SimpleGrid,
  Stack,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { DatasetSelect } from "@/features/datasets/components/DatasetSelect";
import { EnvironmentSelect } from "@/features/environments/components/EnvironmentSelect";
import { type ImportForm, metricsIn, numbersIn, shapesIn } from "@/features/models/importForm";

const TAKES = ["own", "columns", "images"] as const;
const FITS = ["crop", "pad", "stretch"] as const;
const PIXELS = ["unit", "bytes", "signed", "imagenet", "caffe"] as const;
const LAYOUTS = ["nchw", "nhwc"] as const;
const SCORES = ["logits", "probabilities"] as const;

type TextField = { [Key in keyof ImportForm]: string extends ImportForm[Key] ? Key : never }[keyof ImportForm];

interface Props {
  form: ImportForm;
  onChange: (changes: Partial<ImportForm>) => void;
}

function bind({ form, onChange }: Props, field: TextField) {
  return {
    value: form[field] ?? "",
    onChange: ({ target }: { target: { value: string } }) => onChange({ [field]: target.value }),
  };
}

interface Context {
  /** Whether the model has a predict.py. An archive may. */
  code: "yes" | "no" | "maybe";
  /** What a job gives to the fields that are left empty. */
  usualEnvironment?: string | null;
  usualDatasets?: string;
}

export function ImportFields({ code, usualEnvironment, usualDatasets, ...props }: Props & Context) {
  const { t } = useTranslation();
  const { form, onChange } = props;
  const text = (field: "name" | "alias" | "classes" | "columns" | "target" | "output" | "shapes" | "metrics") => ({
    label: t(`modelImport.fields.${field}`),
    description: t(`modelImport.hints.${field}`),
    ...bind(props, field),
  });
  const unreadable = t("modelImport.unreadable");
  return (
    <>
      <Section title={t("modelImport.registry")}>
        <SimpleGrid cols={2}>
          <TextInput {...text("name")} required withAsterisk={false} maxLength={64} />
          <TextInput {...text("alias")} maxLength={32} />
          <Textarea
            {...text("metrics")}
            autosize
            minRows={2}
            maxRows={5}
            error={!metricsIn(form.metrics) && unreadable}
          />
          <DatasetSelect
            label={t("modelImport.fields.dataset")}
            description={
              usualDatasets ? t("registering.jobsDatasets", { names: usualDatasets }) : t("modelImport.hints.dataset")
            }
            value={form.dataset}
            onChange={(dataset) => onChange({ dataset })}
          />
          {code !== "no" && (
            <EnvironmentSelect
              description={t(code === "yes" ? "modelCode.environment" : "modelCode.environmentIfAny")}
              placeholder={usualEnvironment ?? t("modelCode.ownRequirements")}
              value={form.environment}
              onChange={(environment) => onChange({ environment })}
            />
          )}
        </SimpleGrid>
      </Section>
      <Section
        title={t("modelImport.signature")}
        description={t(code === "yes" ? "modelCode.signatureText" : "modelImport.signatureText")}
      >
        <Stack>
          <Stack gap={6} align="flex-start">
            <SegmentedControl
              aria-label={t("modelImport.fields.takes")}
              data={TAKES.map((value) => ({ value, label: t(`modelImport.takes.${value}`) }))}
              value={form.takes}
              onChange={(value) => onChange({ takes: TAKES.find((one) => one === value) })}
            />
            <Text size="xs" c="dimmed">
              {t(`${code === "yes" ? "modelCode" : "modelImport"}.takesText.${form.takes}`)}
            </Text>
          </Stack>
          {form.takes === "columns" && <Textarea {...text("columns")} rows={3} resize="vertical" />}
          {form.takes === "images" && code !== "yes" && <ImageFields {...props} />}
          <SimpleGrid cols={2}>
            <Textarea {...text("classes")} rows={3} resize="vertical" />
            <TextInput
              {...text("target")}
              {...(code === "yes" && { description: t("modelCode.target") })}
              maxLength={300}
            />
          </SimpleGrid>
          <Accordion variant="contained" radius="md">
            <Accordion.Item value="more">
              <Accordion.Control fz="sm">{t("modelImport.more")}</Accordion.Control>
              <Accordion.Panel>
                <SimpleGrid cols={2}>
                  <TextInput {...text("output")} />
                  <Select
                    label={t("modelImport.fields.scores")}
                    description={t("modelImport.hints.scores")}
                    placeholder={t("modelImport.automatic")}
                    data={SCORES.map((value) => ({ value, label: t(`modelImport.scores.${value}`) }))}
                    value={form.scores}
                    onChange={(value) => onChange({ scores: SCORES.find((one) => one === value) ?? null })}
                  />
                  <Textarea {...text("shapes")} rows={2} error={!shapesIn(form.shapes) && unreadable} />
                  <NumberInput
                    label={t("modelImport.fields.memory")}
                    description={t("modelImport.hints.memory")}
                    placeholder={t("modelImport.automatic")}
                    min={0.25}
                    value={form.memory}
                    onChange={(memory) => onChange({ memory })}
                  />
                  {code !== "no" && (
                    <NumberInput
                      label={t("modelCode.gpus")}
                      description={t("modelCode.gpusText")}
                      placeholder="0"
                      min={0}
                      max={16}
                      allowDecimal={false}
                      value={form.gpus}
                      onChange={(gpus) => onChange({ gpus })}
                    />
                  )}
                </SimpleGrid>
              </Accordion.Panel>
            </Accordion.Item>
          </Accordion>
        </Stack>
      </Section>
    </>
  );
}

function ImageFields(props: Props) {
  const { t } = useTranslation();
  const { form, onChange } = props;
  const automatic = t("modelImport.automatic");
  const side = (field: "width" | "height" | "resize") => ({
    label: t(`modelImport.fields.${field}`),
    min: 1,
    max: 1024,
    allowDecimal: false,
    value: form[field],
    onChange: (value: number | string) => onChange({ [field]: value }),
  });
  const numbers = (field: "mean" | "std") => ({
    label: t(`modelImport.fields.${field}`),
    placeholder: t("modelImport.perChannel"),
    error: !numbersIn(form[field]) && t("modelImport.unreadable"),
    ...bind(props, field),
  });
  return (
    <>
      <SimpleGrid cols={4}>
        <NumberInput {...side("width")} placeholder={automatic} />
        <NumberInput {...side("height")} placeholder={automatic} />
        <Select
          label={t("modelImport.fields.fit")}
          allowDeselect={false}
          data={FITS.map((value) => ({ value, label: t(`modelImport.fits.${value}`) }))}
          value={form.fit}
          onChange={(value) => onChange({ fit: FITS.find((one) => one === value) })}
        />
        <NumberInput {...side("resize")} placeholder={t("common.none")} disabled={form.fit !== "crop"} />
        <Select
          label={t("modelImport.fields.pixels")}
          placeholder={automatic}
          data={PIXELS.map((value) => ({ value, label: t(`modelImport.pixels.${value}`) }))}
          value={form.pixels}
          onChange={(value) => onChange({ pixels: PIXELS.find((one) => one === value) ?? null })}
        />
        <TextInput {...numbers("mean")} />
        <TextInput {...numbers("std")} />
        <Select
          label={t("modelImport.fields.layout")}
          placeholder={automatic}
          data={LAYOUTS.map((value) => ({ value, label: value.toUpperCase() }))}
          value={form.layout}
          onChange={(value) => onChange({ layout: LAYOUTS.find((one) => one === value) ?? null })}
        />
      </SimpleGrid>
      <Checkbox
        label={t("modelImport.fields.bgr")}
        checked={form.bgr}
        onChange={({ target }) => onChange({ bgr: target.checked })}
      />
    </>
  );
}
