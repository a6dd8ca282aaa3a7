import { Button, Stack, Tabs, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { type Cell, predictionsUrl } from "@/features/reports/api/examples";
import type { Report } from "@/features/reports/types";

import { Calibration } from "./Calibration";
import { ClassPicker } from "./ClassPicker";
import { ClassTable } from "./ClassTable";
import { Clusters } from "./Clusters";
import { ConfusionMatrix } from "./ConfusionMatrix";
import { Examples, ExamplesDialog } from "./Examples";
import { Histogram } from "./Histogram";
import { MetricTiles } from "./MetricTiles";
import { Ranking } from "./Ranking";
import { ResidualPlots } from "./ResidualPlots";
import { Threshold } from "./Threshold";

interface Props {
  runId: string;
  report: Report;
  picker: ReactNode;
}

export function Evaluation({ runId, report, picker }: Props) {
  const { t } = useTranslation();
  const { node, task, target, rows, metrics, baseline, anomalies } = report;
  const description = anomalies
    ? t("anomalies.description", { flagged: anomalies.flagged, count: rows })
    : task === "clustering"
      ? t("clusters.description", { count: rows })
      : t("report.description", { target, count: rows });
  return (
    <Section
      title={t("report.title")}
      description={description}
      actions={
        <>
          {picker}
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
        </>
      }
    >
      <Stack gap="sm">
        {Object.keys(metrics).length > 0 && <MetricTiles metrics={metrics} baseline={baseline} />}
        <Views runId={runId} report={report} />
      </Stack>
    </Section>
  );
}

/** The tab and the class outlast a change of report, so that two models can be flicked between. */
function Views({ runId, report }: Omit<Props, "picker">) {
  const { t } = useTranslation();
  const [tab, setTab] = useState<string | null>(null);
  const [picked, setPicked] = useState<string | null>(null);
  const [cell, setCell] = useState<Cell | null>(null);
  const { node, confusion, residuals, errors, anomalies, classes = [], curves = [], clusters = [] } = report;
  const open = report.examples_file ? setCell : undefined;
  const curve = curves.find(({ name }) => name === (picked ?? report.positive)) ?? curves[0];
  const picker = curve && <ClassPicker curves={curves} curve={curve} onChange={setPicked} />;
  const list = report.examples_file && <Examples key={node} runId={runId} report={report} cell={{}} />;

  const all = {
    confusion: confusion && <ConfusionMatrix confusion={confusion} onOpen={open} />,
    classes: classes.length > 0 && <ClassTable classes={classes} curves={curves} />,
    residuals: residuals && <ResidualPlots residuals={residuals} />,
    errors: errors && <Histogram spread={errors} axis={t("report.residual")} label={t("views.errors")} />,
    clusters: clusters.length > 0 && <Clusters clusters={clusters} onOpen={open} />,
    scores: anomalies && (
      <Stack gap="xs">
        <Histogram
          spread={anomalies.scores}
          from={anomalies.threshold}
          axis={t("anomalies.score")}
          label={t("views.scores")}
        />
        {!curve && (
          <Text size="xs" c="dimmed">
            {t("anomalies.unlabelled")}
          </Text>
        )}
      </Stack>
    ),
    threshold: curve && <Threshold curve={curve} initial={anomalies?.threshold ?? 0.5} picker={picker} />,
    ranking: curve && <Ranking curve={curve} picker={picker} />,
    calibration: curve && curve.calibration.length > 0 && <Calibration curve={curve} picker={picker} />,
    worst: (residuals ?? classes.length > 0) && list,
    strangest: anomalies && list,
  };
  const names = (Object.keys(all) as (keyof typeof all)[]).filter((name) => all[name]);
  const shown = names.find((name) => name === tab) ?? names[0];
  if (!shown) return null;
  return (
    <>
      <Tabs value={shown} onChange={setTab}>
        <Tabs.List>
          {names.map((name) => (
            <Tabs.Tab key={name} value={name} px={10}>
              {t(`views.${name}`)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={shown} pt="sm">
          {all[shown]}
        </Tabs.Panel>
      </Tabs>
      <ExamplesDialog runId={runId} report={report} cell={cell} onClose={() => setCell(null)} />
    </>
  );
}
