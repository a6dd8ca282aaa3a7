import { Button, Checkbox, CloseButton, Divider, Group, NumberInput, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { useDataset } from "@/features/datasets/api/datasets";
import { DatasetSelect } from "@/features/datasets/components/DatasetSelect";
import { type Draft, repeatedNames } from "@/features/jobs/draft";
import { VARIABLE_NAME } from "@/features/secrets/api/secrets";
import { SecretSelect } from "@/features/secrets/components/SecretSelect";
import { AS_CODE } from "@/lib/fields";

import type { DraftProps } from "./fields";

export function InputFields({ draft, onChange }: DraftProps) {
  const { t } = useTranslation();
  const repeated = repeatedNames(draft);
  const problem = (name: string) =>
    repeated.has(name) ? t("jobs.inputs.repeated") : name && !VARIABLE_NAME.test(name) && t("secrets.badName");
  return (
    <Section title={t("jobs.inputs.title")}>
      <Stack gap="sm">
        <Rows
          kind="datasets"
          rows={draft.datasets}
          blank={{ id: null, version: "", path: "" }}
          onChange={(datasets) => onChange({ datasets })}
        >
          {(row, change) => <DatasetRow row={row} change={change} />}
        </Rows>
        <Divider color="var(--line)" />
        <Checkbox
          label={t("folders.job.label")}
          description={t("folders.job.text")}
          checked={draft.shared}
          onChange={({ target }) => onChange({ shared: target.checked })}
        />
        <Divider color="var(--line)" />
        <Rows
          kind="variables"
          rows={draft.variables}
          blank={{ name: "", value: "" }}
          onChange={(variables) => onChange({ variables })}
        >
          {({ name, value }, change) => (
            <>
              <TextInput
                {...AS_CODE}
                flex={1}
                aria-label={t("jobs.inputs.variable")}
                placeholder="WANDB_MODE"
                error={problem(name) || (!name && value && t("jobs.inputs.unnamed"))}
                value={name}
                onChange={({ target }) => change({ name: target.value.trim() })}
              />
              <TextInput
                {...AS_CODE}
                flex={1}
                aria-label={t("secrets.value")}
                placeholder="offline"
                value={value}
                onChange={({ target }) => change({ value: target.value })}
              />
            </>
          )}
        </Rows>
        <Divider color="var(--line)" />
        <Rows
          kind="secrets"
          rows={draft.secrets}
          blank={{ variable: "", name: null }}
          onChange={(secrets) => onChange({ secrets })}
        >
          {({ variable, name }, change) => (
            <>
              <SecretSelect
                flex={1}
                aria-label={t("jobs.inputs.secret")}
                value={name}
                onChange={(chosen) => change({ name: chosen })}
              />
              <TextInput
                {...AS_CODE}
                flex={1}
                aria-label={t("jobs.inputs.inVariable")}
                placeholder={name ?? t("jobs.inputs.inVariable")}
                error={problem(variable || name || "")}
                value={variable}
                onChange={({ target }) => change({ variable: target.value.trim() })}
              />
            </>
          )}
        </Rows>
      </Stack>
    </Section>
  );
}

type Mount = Draft["datasets"][number];

function DatasetRow({ row, change }: { row: Mount; change: (changes: Partial<Mount>) => void }) {
  const { t } = useTranslation();
  const dataset = useDataset(row.id).data;
  return (
    <>
      <DatasetSelect
        flex={1}
        aria-label={t("jobs.inputs.dataset")}
        error={!row.id && row.path && t("datasets.choose")}
        value={row.id}
        onChange={(id) => change({ id, version: "" })}
      />
      <NumberInput
        w={96}
        aria-label={t("common.version")}
        placeholder={t("jobs.inputs.latest")}
        prefix="v"
        min={1}
        allowDecimal={false}
        value={row.version}
        onChange={(version) => change({ version })}
      />
      <TextInput
        {...AS_CODE}
        flex={1}
        aria-label={t("jobs.inputs.path")}
        placeholder={`datasets/${dataset?.name ?? "…"}`}
        value={row.path}
        onChange={({ target }) => change({ path: target.value })}
      />
    </>
  );
}

interface RowsProps<Row> {
  kind: "datasets" | "variables" | "secrets";
  rows: Row[];
  blank: Row;
  onChange: (rows: Row[]) => void;
  children: (row: Row, change: (changes: Partial<Row>) => void) => ReactNode;
}

function Rows<Row>({ kind, rows, blank, onChange, children }: RowsProps<Row>) {
  const { t } = useTranslation();
  return (
    <Stack role="group" aria-label={t(`jobs.inputs.${kind}.title`)} gap="xs">
      <Group justify="space-between" wrap="nowrap" align="flex-start">
        <div>
          <Text fw={540}>{t(`jobs.inputs.${kind}.title`)}</Text>
          <Text size="xs" c="dimmed">
            {t(`jobs.inputs.${kind}.text`)}
          </Text>
        </div>
        <Button
          variant="subtle"
          size="compact-xs"
          flex="none"
          leftSection={<IconPlus size={14} />}
          onClick={() => onChange([...rows, blank])}
        >
          {t(`jobs.inputs.${kind}.add`)}
        </Button>
      </Group>
      {rows.map((row, index) => (
        <Group key={index} gap="xs" wrap="nowrap" align="flex-start">
          {children(row, (changes) => onChange(rows.with(index, { ...row, ...changes })))}
          <CloseButton mt={4} aria-label={t("jobs.inputs.remove")} onClick={() => onChange(rows.toSpliced(index, 1))} />
        </Group>
      ))}
    </Stack>
  );
}
