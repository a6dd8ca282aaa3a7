import { Radio, Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { EnvironmentSelect } from "@/features/environments/components/EnvironmentSelect";
import type { Job } from "@/features/jobs/api/jobs";

import type { DraftProps } from "./fields";

interface Props extends DraftProps {
  lock: Job["lock"] | undefined;
  hasRequirements: boolean;
}

export function PackageFields({ draft, onChange, lock, hasRequirements }: Props) {
  const { t } = useTranslation();
  return (
    <Section title={t("jobs.packages.title")}>
      <Radio.Group
        aria-label={t("jobs.packages.title")}
        value={draft.packages === "code" && !hasRequirements ? "node" : draft.packages}
        onChange={(packages) => onChange({ packages })}
      >
        <Stack gap="xs">
          {lock && <Radio value="lock" label={t("jobs.packages.lock", { name: lock.name })} />}
          {hasRequirements && <Radio value="code" label={t("jobs.packages.code")} />}
          <Radio value="node" label={t("environments.nodesPython")} />
          <Radio value="environment" label={t("jobs.packages.environment")} />
          {draft.packages === "environment" && (
            <EnvironmentSelect
              placeholder={t("jobs.packages.choose")}
              value={draft.environment}
              onChange={(environment) => onChange({ environment })}
            />
          )}
        </Stack>
      </Radio.Group>
    </Section>
  );
}
