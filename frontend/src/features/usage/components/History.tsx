import { SegmentedControl, Select, Stack, Text } from "@mantine/core";
import { IconChartAreaLine } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { useAmounts } from "@/features/resources/useAmounts";
import { useHistory } from "@/features/usage/api/usage";
import { useChoice } from "@/lib/choice";
import { useFormat } from "@/lib/useFormat";

import { HistoryChart } from "./HistoryChart";

const SPANS = ["hour", "day", "week", "month", "year"] as const;

/** A week, unless the site is so young that its hours would be a few blocks. */
function usualSpan(hours: boolean[] | undefined) {
  if (!hours) return "week";
  const age = hours.includes(true) ? hours.length - hours.indexOf(true) : 0;
  return age <= 1 ? "hour" : age <= 24 ? "day" : "week";
}

/** Allocation against real use over time, of one team or of all that the user can see. */
export function History({ team, models }: { team?: string; models: string[] }) {
  const { t } = useTranslation();
  const { hours, model } = useAmounts();
  const format = useFormat();
  const options = [
    ...(models.length > 0 ? [{ value: "gpu", label: t("resources.gpu") }] : []),
    ...(models.length > 1 ? models.map((name) => ({ value: `gpu:${name}`, label: model(name) })) : []),
    { value: "cpu", label: t("resources.cpu") },
    { value: "memory", label: t("resources.memory") },
  ];
  const values = options.map((option) => option.value);
  const [subject, setSubject] = useChoice("of", values, values[0]!);
  const resource = subject === "cpu" || subject === "memory" ? subject : "gpu";
  const query = { team, resource, gpu_model: resource === "gpu" ? subject.slice(4) : "" } as const;
  const [span, setSpan] = useChoice("span", SPANS, usualSpan(useHistory({ ...query, span: "week" }).data?.observed));
  const history = useHistory({ ...query, span });

  return (
    <Section
      title={t("allocation.title")}
      description={t("allocation.description")}
      actions={
        <>
          <Select
            size="xs"
            w={170}
            aria-label={t("allocation.resource")}
            allowDeselect={false}
            data={options}
            value={subject}
            onChange={setSubject}
          />
          <SegmentedControl
            size="xs"
            aria-label={t("allocation.span")}
            data={SPANS.map((value) => ({ value, label: t(`allocation.spans.${value}`) }))}
            value={span}
            onChange={setSpan}
          />
        </>
      }
    >
      <Loaded query={history}>
        {(series) => {
          if (!series.observed.includes(true)) {
            return <Empty icon={IconChartAreaLine} title={t("allocation.empty")} text={t("allocation.emptyText")} />;
          }
          const unit = t(`resources.units.${series.query.resource}_hours`);
          const { allocated_hours: allocated, used_hours: used, capacity_hours: capacity } = series;
          return (
            <Stack gap="xs">
              <Text component="div" fw={520}>
                <Facts>
                  {t("allocation.allocatedHours", { hours: hours(allocated), unit })}
                  {!!capacity && t("allocation.ofCapacity", { percent: format.percent(allocated / capacity, 0) })}
                  {allocated > 0 &&
                    (used === null
                      ? t("allocation.unmeasured")
                      : t("allocation.usedHours", {
                          hours: hours(used),
                          percent: format.percent(used / allocated, 0),
                        }))}
                </Facts>
              </Text>
              <HistoryChart series={series} unit={t(`resources.units.${series.query.resource}`)} />
            </Stack>
          );
        }}
      </Loaded>
    </Section>
  );
}
