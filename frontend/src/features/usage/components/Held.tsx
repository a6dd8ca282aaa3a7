import { Paper, SegmentedControl, SimpleGrid } from "@mantine/core";
import { IconChartBar } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Figure, Figures } from "@/components/Figures";
import { Section } from "@/components/Section";
import { useGpuModels } from "@/features/resources/api/resources";
import { GpuModel } from "@/features/resources/components/Simulated";
import { useAmounts } from "@/features/resources/useAmounts";
import type { Report } from "@/features/usage/api/usage";
import { useChoice } from "@/lib/choice";
import { useTeamColour } from "@/lib/teamColours";

import { Breakdown } from "./Breakdown";
import { DailyChart, MEASURES } from "./DailyChart";

/** The ledger's sums over a period. */
export function Held({ report, oneTeam }: { report: Report; oneTeam: boolean }) {
  const { t } = useTranslation();
  const { hours, roughHours, kind, amount } = useAmounts();
  const colourOf = useTeamColour();
  const withGpus = Boolean(useGpuModels()?.length) || report.total.gpu_hours > 0;
  const measures = MEASURES.filter((name) => report.total[name] > 0);
  const [measure, setMeasure] = useChoice("measure", measures, measures[0] ?? "cpu_hours");
  if (measures.length === 0) {
    return (
      <Paper withBorder>
        <Empty icon={IconChartBar} title={t("usage.empty")} text={t("usage.emptyText")} />
      </Paper>
    );
  }
  const byModel = measure === "gpu_hours" && (oneTeam || report.by_gpu_model.length > 1);
  const tables = 2 + Number(!oneTeam) + Number(byModel);
  return (
    <>
      <Figures>
        {MEASURES.filter((name) => name !== "gpu_hours" || withGpus).map((name) => (
          <Figure
            key={name}
            label={t(`usage.measures.${name}`)}
            value={hours(report.total[name])}
            note={t("usage.perDay", { hours: roughHours(report.total[name] / report.days.length) })}
          />
        ))}
        <Figure
          label={t("usage.users")}
          value={amount(report.by_user.length)}
          note={t("usage.inTeams", { count: report.by_team.length })}
        />
      </Figures>
      <Section
        title={t("usage.byDay")}
        description={t("usage.byDayText")}
        actions={
          <SegmentedControl
            size="xs"
            aria-label={t("usage.measure")}
            data={measures.map((value) => ({ value, label: t(`usage.measures.${value}`) }))}
            value={measure}
            onChange={setMeasure}
          />
        }
      >
        <DailyChart report={report} measure={measure} />
      </Section>
      <SimpleGrid cols={tables === 3 ? 3 : 2} spacing="lg">
        {!oneTeam && (
          <Breakdown
            title={t("usage.by.team")}
            shares={report.by_team}
            measure={measure}
            name={(team) => team.name}
            colour={(team) => colourOf(team.id)}
          />
        )}
        <Breakdown title={t("usage.by.user")} shares={report.by_user} measure={measure} name={(user) => user.name} />
        <Breakdown title={t("usage.by.kind")} shares={report.by_kind} measure={measure} name={(row) => kind(row.id)} />
        {byModel && (
          <Breakdown
            title={t("usage.by.gpu_model")}
            shares={report.by_gpu_model}
            measure={measure}
            name={(row) => <GpuModel name={row.name} />}
          />
        )}
      </SimpleGrid>
    </>
  );
}
