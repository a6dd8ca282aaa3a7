import { Select, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { EnvironmentSelect } from "@/features/environments/components/EnvironmentSelect";
import { usePolicy } from "@/features/notebooks/api/policy";
import type { Draft } from "@/features/notebooks/draft";
import { spansUpTo } from "@/features/notebooks/spans";
import type { Sizing } from "@/features/notebooks/useSizing";
import { useWording } from "@/features/notebooks/useWording";
import { AS_CODE } from "@/lib/fields";
import { paths } from "@/lib/paths";

import { SecretsSelect } from "./SecretsSelect";
import { SizeFields } from "./SizeFields";

const SITES = "site";

interface Props {
  draft: Draft;
  onChange: (changes: Partial<Draft>) => void;
}

/** All that a notebook's owner chooses, when making it and later. */
export function SettingsFields({ sizing, draft, onChange }: Props & { sizing: Sizing }) {
  const { t } = useTranslation();
  return (
    <>
      <Section title={t("notebooks.size.title")}>
        <SizeFields sizing={sizing} size={draft.size ?? sizing.usual} onChange={(size) => onChange({ size })} />
      </Section>
      <Section title={t("notebooks.settings")}>
        <SimpleGrid cols={3} spacing="sm">
          <TextInput
            label={t("common.name")}
            description={t("notebooks.form.nameText")}
            inputWrapperOrder={NOTE_BELOW}
            placeholder="notebook"
            maxLength={100}
            value={draft.name}
            onChange={({ target }) => onChange({ name: target.value })}
          />
          <EnvironmentSelect
            description={t("notebooks.form.environmentText")}
            inputWrapperOrder={NOTE_BELOW}
            placeholder={t("notebooks.usualEnvironment")}
            value={draft.environment}
            onChange={(environment) => onChange({ environment })}
          />
          <IdleSelect draft={draft} onChange={onChange} />
        </SimpleGrid>
      </Section>
      <Section title={t("notebooks.form.git")} description={t("notebooks.form.gitText")}>
        <Stack gap={6}>
          <SimpleGrid cols={4} spacing="sm">
            <TextInput
              {...AS_CODE}
              style={{ gridColumn: "span 2" }}
              label={t("jobs.code.repository")}
              placeholder="https://git.example.com/team/research.git"
              value={draft.repository}
              onChange={({ target }) => onChange({ repository: target.value })}
            />
            <TextInput
              spellCheck={false}
              label={t("jobs.code.ref")}
              placeholder={t("jobs.code.mainBranch")}
              disabled={!draft.repository.trim()}
              value={draft.ref}
              onChange={({ target }) => onChange({ ref: target.value })}
            />
            <SecretsSelect value={draft.secrets} onChange={(secrets) => onChange({ secrets })} />
          </SimpleGrid>
          <Text size="xs" c="dimmed">
            {t("notebooks.form.private")}{" "}
            <TextLink to={paths.git} target="_blank">
              {t("git.title")}
            </TextLink>
          </Text>
        </Stack>
      </Section>
    </>
  );
}

const NOTE_BELOW: ("label" | "input" | "description" | "error")[] = ["label", "input", "description", "error"];

function IdleSelect({ draft: { idleSeconds }, onChange }: Props) {
  const { t } = useTranslation();
  const { span } = useWording();
  const policy = usePolicy().data;
  const spans = policy ? spansUpTo(policy.longest_idle_seconds, ...(idleSeconds ? [idleSeconds] : [])) : [];
  const usual = policy ? t("notebooks.form.siteIdle", { span: span(policy.default_idle_seconds) }) : "";
  const lifetime = policy?.lifetime_seconds;
  return (
    <Select
      label={t("notebooks.idleTime")}
      description={lifetime ? t("notebooks.form.lifetimeText", { span: span(lifetime) }) : t("notebooks.form.idleText")}
      inputWrapperOrder={NOTE_BELOW}
      allowDeselect={false}
      data={[{ value: SITES, label: usual }, ...spans.map((each) => ({ value: String(each), label: span(each) }))]}
      value={String(idleSeconds ?? SITES)}
      onChange={(value) => onChange({ idleSeconds: Number(value) || null })}
    />
  );
}
