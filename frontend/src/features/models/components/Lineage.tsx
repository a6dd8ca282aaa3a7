import { Text, ThemeIcon, Timeline } from "@mantine/core";
import {
  type Icon,
  IconChartLine,
  IconDatabase,
  IconFileImport,
  IconPlayerPlay,
  IconSitemap,
  IconTerminal2,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { useRun } from "@/features/runs/api/runs";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function Lineage({ version, title }: { version: Schemas["ModelVersionDetail"]; title?: string }) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const { datasets, workload_id, imported, origin } = version;
  const run = useRun(workload_id).data;

  const step = (Picture: Icon, kind: string, key: string, content: ReactNode) => (
    <Timeline.Item
      key={key}
      bullet={
        <ThemeIcon size={28} radius="xl" variant="default">
          <Picture size={15} stroke={1.7} />
        </ThemeIcon>
      }
    >
      <Text size="xs" c="dimmed">
        {kind}
      </Text>
      {content}
    </Timeline.Item>
  );
  const link = (Picture: Icon, kind: string, address: string, label: string) =>
    step(Picture, kind, address, <TextLink to={address}>{label}</TextLink>);
  const steps = [
    ...datasets.map(({ dataset_id, name, number }) =>
      link(IconDatabase, t("train.dataset"), to.dataset(dataset_id, number), t("models.named", { name, number })),
    ),
    run?.pipeline_id && link(IconSitemap, t("models.pipeline"), to.pipeline(run.pipeline_id), run.name),
    run && link(IconPlayerPlay, t("runs.run"), to.run(run.id), format.dateTime(run.created_at)),
    origin?.job_id && link(IconTerminal2, t("registering.job"), to.job(origin.job_id), origin.name),
    origin?.tracked_run_id &&
      link(
        IconChartLine,
        t("registering.run"),
        to.trackedRun(origin.tracked_run_id),
        origin.job_id ? t("registering.runOfJob") : origin.name,
      ),
    imported &&
      step(
        IconFileImport,
        t("registry.importedBy", { kind: t(`registry.sources.${imported.source}`), user: imported.user }),
        imported.id,
        <>
          <Text fw={540} style={{ overflowWrap: "anywhere" }}>
            {imported.filename}
          </Text>
          <Text size="xs" c="dimmed" title={imported.sha256} truncate>
            SHA-256 {imported.sha256}
          </Text>
        </>,
      ),
  ].filter(Boolean);

  return (
    <Section title={title ?? t("models.lineage")}>
      <Timeline bulletSize={28} lineWidth={1}>
        {steps}
      </Timeline>
    </Section>
  );
}
