import { Code } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { CopyButton } from "@/components/CopyButton";
import { Section } from "@/components/Section";
import type { Environment } from "@/features/environments/api/environments";

export function Usage({ environment: { id, name, project_id } }: { environment: Environment }) {
  const { t } = useTranslation();
  // Any other name could mean something to a shell.
  const word = /^\w[\w.-]*$/.test(name) ? name : id;
  const command = `modelyard job submit train.py \\\n  --project ${project_id} \\\n  --environment ${word}`;
  return (
    <Section
      title={t("environments.use")}
      description={t("environments.useText")}
      actions={<CopyButton text={command} label={t("environments.copyCommand")} />}
    >
      <Code block>{command}</Code>
    </Section>
  );
}
