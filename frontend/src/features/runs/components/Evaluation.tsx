import { Button, Stack, Title } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { ConfusionMatrix } from "@/features/reports/components/ConfusionMatrix";
import { MetricTiles } from "@/features/reports/components/MetricTiles";
import { ResidualPlots } from "@/features/reports/components/ResidualPlots";
import { predictionsUrl } from "@/features/runs/api/runs";

interface Props {
  runId: string;
  report: Schemas["Report"];
  title: string;
}

export function Evaluation({ runId, report, title }: Props) {
  const { t } = useTranslation();
  const { node, target, rows, metrics, baseline, confusion, residuals } = report;
  return (
    <Section
      title={title}
      description={t("report.description", { target, count: rows })}
      actions={
        <Button
          component="a"
          href={predictionsUrl(runId, node)}
          download
          size="compact-sm"
          fz="xs"
          variant="default"
          leftSection={<IconDownload size={14} />}
        >
          {t("report.download")}
        </Button>
      }
    >
      <Stack gap="sm">
        <MetricTiles metrics={metrics} baseline={baseline} />
        <Title order={3} mt={4}>
          {t(confusion ? "report.confusion" : "report.residuals")}
        </Title>
        {confusion && <ConfusionMatrix confusion={confusion} />}
        {residuals && <ResidualPlots residuals={residuals} />}
      </Stack>
    </Section>
  );
}
