import { Text, ThemeIcon, Timeline } from "@mantine/core";
import { type Icon, IconDatabase, IconPlayerPlay, IconSitemap } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { useRun } from "@/features/runs/api/runs";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function Lineage({ version: { datasets, workload_id } }: { version: Schemas["ModelVersionDetail"] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const run = useRun(workload_id).data;

  const step = (Picture: Icon, kind: string, address: string, label: string) => (
    <Timeline.Item
      key={address}
      bullet={
        <ThemeIcon size={28} radius="xl" variant="default">
          <Picture size={15} stroke={1.7} />
        </ThemeIcon>
      }
    >
      <Text size="xs" c="dimmed">
        {kind}
      </Text>
      <TextLink to={address}>{label}</TextLink>
    </Timeline.Item>
  );
  const steps = [
    ...datasets.map(({ dataset_id, name, number }) =>
      step(IconDatabase, t("train.dataset"), to.dataset(dataset_id, number), t("models.named", { name, number })),
    ),
    run?.pipeline_id && step(IconSitemap, t("models.pipeline"), to.pipeline(run.pipeline_id), run.name),
    run && step(IconPlayerPlay, t("runs.run"), to.run(run.id), format.dateTime(run.created_at)),
  ].filter(Boolean);

  return (
    <Section title={t("models.lineage")}>
      <Timeline bulletSize={28} lineWidth={1}>
        {steps}
      </Timeline>
    </Section>
  );
}
