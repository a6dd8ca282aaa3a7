import { Group, Stack, Table, Text } from "@mantine/core";
import { IconAlertTriangleFilled } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Meter } from "@/components/Meter";
import { GpuModel } from "@/features/resources/components/Simulated";
import { useAmounts } from "@/features/resources/useAmounts";
import { useTeamColour } from "@/lib/teamColours";
import { useFormat } from "@/lib/useFormat";

import { BurnUp } from "./BurnUp";

const WARNING_AT = 0.8;

interface Props {
  team: string;
  use: Schemas["GpuUseOut"];
  forecasts: Schemas["ForecastsOut"];
}

/** One row of a team's standing: its guarantee, borrowing, budget and forecast for one model of GPU. */
export function ModelStanding({ team, use, forecasts }: Props) {
  const { t } = useTranslation();
  const { hours, roughHours, amount, day } = useAmounts();
  const format = useFormat();
  const colour = useTeamColour()(team);
  const { held, borrowed, guaranteed, borrow_limit, hours_this_month: used, monthly_hours: budget } = use;
  const forecast = forecasts.items.find((item) => item.team_id === team && item.gpu_model === use.gpu_model);
  const expected = Math.max(used, forecast?.forecast_hours ?? 0);
  const spent = budget !== null && used >= budget;
  const holding = t("standing.held", { held, guaranteed });
  const spending =
    budget === null ? hours(used) : t("standing.ofBudget", { used: hours(used), budget: amount(budget) });
  return (
    <Table.Tr>
      <Table.Th scope="row" fw={520}>
        <GpuModel name={use.gpu_model} />
      </Table.Th>
      <Table.Td>
        <Stack gap={6}>
          <Group justify="space-between" gap={0}>
            <Text>{holding}</Text>
            <Note>
              {borrow_limit === 0 && !borrowed
                ? t("standing.noBorrowing")
                : t(borrow_limit === null ? "standing.borrowed" : "standing.borrowedOf", {
                    borrowed,
                    limit: borrow_limit,
                  })}
            </Note>
          </Group>
          <Meter
            label={holding}
            colour={colour}
            scale={Math.max(held, guaranteed + (borrow_limit ?? 0))}
            parts={[{ value: held - borrowed }, { value: borrowed, look: "hatched" }]}
            limit={guaranteed}
          />
        </Stack>
      </Table.Td>
      <Table.Td>
        <Stack gap={6}>
          <Group justify="space-between" gap={0}>
            <Text>{spending}</Text>
            {budget === null ? (
              <Note>{t("standing.noBudget")}</Note>
            ) : (
              <Note warning={spent ? "red" : used >= WARNING_AT * budget ? "orange" : undefined}>
                {format.percent(budget ? Math.floor((100 * used) / budget) / 100 : 1, 0)}
              </Note>
            )}
          </Group>
          {budget !== null && (
            <Meter
              label={spending}
              colour={colour}
              scale={Math.max(expected, budget)}
              parts={[{ value: used }, { value: expected - used, look: "faint" }]}
              limit={budget}
            />
          )}
        </Stack>
      </Table.Td>
      <Table.Td>
        <Group gap="sm" wrap="nowrap">
          {forecast && (
            <BurnUp forecast={forecast} days={forecasts.days} elapsed={forecasts.days_elapsed} colour={colour} />
          )}
          <div>
            <Text>{t("standing.expected", { hours: roughHours(expected) })}</Text>
            {spent && <Note warning="red">{t("standing.spent")}</Note>}
            {!spent && forecast?.runs_out_on && (
              <Note warning="orange">{t("standing.runsOut", { day: day(forecast.runs_out_on) })}</Note>
            )}
            {!spent && !forecast?.runs_out_on && budget !== null && <Note>{t("standing.withinBudget")}</Note>}
          </div>
        </Group>
      </Table.Td>
    </Table.Tr>
  );
}

function Note({ warning, children }: { warning?: "orange" | "red"; children: ReactNode }) {
  return (
    <Text size="xs" fw={warning && 560} c={warning ? `var(--mantine-color-${warning}-light-color)` : "dimmed"}>
      {warning && <IconAlertTriangleFilled size={12} style={{ verticalAlign: -1.5, marginRight: 4 }} />}
      {children}
    </Text>
  );
}
