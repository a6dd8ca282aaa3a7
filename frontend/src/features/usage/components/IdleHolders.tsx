import { Button, Group, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconCircleCheck } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import { Section } from "@/components/Section";
import { TeamTag } from "@/components/TeamTag";
import { GpuModel } from "@/features/resources/components/Simulated";
import { StopButton } from "@/features/resources/components/StopButton";
import { WorkloadName } from "@/features/resources/components/WorkloadName";
import { useAmounts } from "@/features/resources/useAmounts";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

const SHOWN_AT_FIRST = 10;

export function IdleHolders({ idle }: { idle: Schemas["IdleOut"] }) {
  const { t } = useTranslation();
  const { amount, hours } = useAmounts();
  const format = useFormat();
  const now = useNow(10_000);
  const [all, { toggle }] = useDisclosure();
  const idleFor = (since: string) => format.duration((now - Date.parse(since)) / 1000);
  const actions: Column<Schemas["IdleHolder"]> = {
    title: t("common.actions"),
    align: "right",
    cell: (holder) =>
      holder.can_stop && (
        <StopButton
          workload={holder}
          stopping={holder.stopping}
          reason={t("idle.reason", { time: idleFor(holder.idle_since) })}
        />
      ),
  };
  return (
    <Section flush title={t("idle.title")} description={t("idle.description", { count: idle.after_minutes })}>
      {idle.items.length === 0 ? (
        <Group gap={6} px="md" pb="md" pt={4}>
          <IconCircleCheck size={18} color="var(--mantine-color-teal-6)" />
          <Text c="dimmed">{t("idle.none")}</Text>
        </Group>
      ) : (
        <DataTable
          items={idle.items.slice(0, all ? undefined : SHOWN_AT_FIRST)}
          rowKey={(holder) => holder.id}
          columns={[
            { title: t("resources.workload"), cell: (holder) => <WorkloadName workload={holder} /> },
            { title: t("resources.team"), cell: (holder) => <TeamTag id={holder.team_id}>{holder.team}</TeamTag> },
            {
              title: t("resources.gpu"),
              cell: (holder) => (
                <>
                  {amount(holder.gpus)} × <GpuModel name={holder.gpu_model} />
                  <Text size="xs" c="dimmed" lineClamp={1}>
                    {holder.nodes.join(", ")}
                  </Text>
                </>
              ),
            },
            { title: t("idle.for"), align: "right", cell: (holder) => idleFor(holder.idle_since) },
            { title: t("idle.wasted"), align: "right", cell: (holder) => hours(holder.wasted_hours) },
            ...(idle.items.some((holder) => holder.can_stop) ? [actions] : []),
          ]}
        />
      )}
      {idle.items.length > SHOWN_AT_FIRST && (
        <Button variant="subtle" size="compact-xs" m="xs" onClick={toggle}>
          {all ? t("usage.showFewer") : t("usage.showAll", { total: idle.items.length })}
        </Button>
      )}
    </Section>
  );
}
