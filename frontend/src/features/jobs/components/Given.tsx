import { Code, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { Terms } from "@/components/Terms";
import { TextLink } from "@/components/TextLink";
import { LockFacts } from "@/features/environments/components/LockFacts";
import type { Job } from "@/features/jobs/api/jobs";
import { joinArguments } from "@/features/jobs/arguments";
import { useProjectPaths } from "@/lib/route";

import { Commit } from "./SnapshotFacts";

const WRAPPED = { whiteSpace: "pre-wrap", overflowWrap: "anywhere" } as const;

function commandOf({ filename, module }: Job): string[] {
  if (module) return ["python", "-m", module];
  return /\.ipynb$/i.test(filename) ? [filename] : [/\.sh$/i.test(filename) ? "bash" : "python", filename];
}

/** All that "run again" repeats, but for the hardware. */
export function Given({ job }: { job: Job }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { snapshot, repeats_id } = job;
  const variables = Object.entries(job.variables).map(([name, value]) => `${name}=${joinArguments([value])}`);
  const secrets = Object.entries(job.secrets).map(([variable, name]) =>
    variable === name ? name : `${variable} ← ${name}`,
  );
  const datasets = job.datasets.map(({ dataset_id, name, number, path }) => (
    <div key={path}>
      {dataset_id ? (
        <TextLink to={to.dataset(dataset_id, number)}>{`${name} v${number}`}</TextLink>
      ) : (
        t("jobs.deletedDataset", { name, number })
      )}
      <Text size="xs" c="dimmed" ff="monospace">
        {path}
      </Text>
    </div>
  ));
  const lines = (texts: string[]) =>
    texts.length > 0 && (
      <Text span fz={12} ff="monospace" display="block" mah={120} pt={2} style={{ ...WRAPPED, overflowY: "auto" }}>
        {texts.join("\n")}
      </Text>
    );
  return (
    <Section title={t("jobs.command")}>
      <Stack gap="sm">
        <Code block mah={160} style={WRAPPED}>
          {joinArguments([...commandOf(job), ...job.arguments])}
        </Code>
        <Terms
          rows={[
            [t("jobs.code.title"), snapshot?.name],
            [t("jobs.code.commit"), snapshot?.commit && <Commit key="commit" snapshot={snapshot} />],
            [t("jobs.packages.title"), <LockFacts key="lock" lock={job.lock} />],
            [t("jobs.inputs.datasets.title"), datasets.length > 0 && datasets],
            [t("folders.shared.title"), job.shared && t("folders.job.mounted")],
            [t("jobs.inputs.variables.title"), lines(variables)],
            [t("jobs.inputs.secrets.title"), lines(secrets)],
            [t("jobs.keeps"), lines(job.keep)],
            [
              t("jobs.repeats"),
              repeats_id && (
                <TextLink key="job" to={to.job(repeats_id)}>
                  {repeats_id}
                </TextLink>
              ),
            ],
          ]}
        />
      </Stack>
    </Section>
  );
}
