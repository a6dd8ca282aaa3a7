import { Badge, Group, Paper, Table, Text, Title } from "@mantine/core";
import { type ReactNode, useId } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import { TeamTag } from "@/components/TeamTag";
import { TextLink } from "@/components/TextLink";
import { useAmounts } from "@/features/resources/useAmounts";
import { paths } from "@/lib/paths";

import { ModelStanding } from "./ModelStanding";

type TeamStanding = Schemas["TeamQuotaOut"];

interface Props {
  standing: TeamStanding;
  forecasts: Schemas["ForecastsOut"];
  actions?: ReactNode;
}

/** What a team holds and has spent, against each of its limits. */
export function Standing({ standing, forecasts, actions }: Props) {
  const { t } = useTranslation();
  const id = useId();
  const { team_id, quota } = standing;
  const rows = standing.gpus.filter(
    (row) =>
      row.guaranteed || row.held || row.hours_this_month || quota.gpus.some((set) => set.gpu_model === row.gpu_model),
  );
  return (
    <Paper component="section" aria-labelledby={id} withBorder>
      <Group justify="space-between" wrap="nowrap" px="md" py="sm">
        <div style={{ minWidth: 0 }}>
          <Group gap="xs" wrap="nowrap">
            <Title id={id} order={2} miw={0}>
              <TeamTag id={team_id}>{standing.team}</TeamTag>
            </Title>
            {standing.waiting > 0 && (
              <Badge color="gray" flex="none">
                <TextLink to={`${paths.queue}?team=${team_id}`}>
                  {t("standing.waiting", { total: standing.waiting })}
                </TextLink>
              </Badge>
            )}
          </Group>
          <Text component="div" size="xs" c="dimmed" mt={2}>
            <Limits standing={standing} />
          </Text>
        </div>
        <Group gap="xs" wrap="nowrap" flex="none">
          {actions}
        </Group>
      </Group>
      {rows.length > 0 && (
        <Table layout="fixed" style={{ borderTop: "1px solid var(--line)" }}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th w="15%" py={6}>
                {t("resources.model")}
              </Table.Th>
              <Table.Th py={6}>{t("standing.now")}</Table.Th>
              <Table.Th py={6}>{t("standing.month")}</Table.Th>
              <Table.Th w={290} py={6}>
                {t("standing.forecast")}
              </Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row) => (
              <ModelStanding key={row.gpu_model} team={team_id} use={row} forecasts={forecasts} />
            ))}
          </Table.Tbody>
        </Table>
      )}
    </Paper>
  );
}

function Limits({ standing }: { standing: TeamStanding }) {
  const { quota, cpus_held, memory_gb_held, storage_gb_used, gpus } = standing;
  const { t } = useTranslation();
  const { amount, gigabytes } = useAmounts();
  const size = (gb: number) => gigabytes(gb * 1024);
  const eachUser = [
    quota.user_gpus !== null && t("resources.gpus", { count: quota.user_gpus }),
    quota.user_cpus !== null && t("resources.cpus", { count: quota.user_cpus }),
    quota.user_memory_gb !== null && size(quota.user_memory_gb),
  ].filter(Boolean);
  return (
    <Facts>
      {quota.cpus === null
        ? t("standing.cpusUnlimited", { held: amount(cpus_held) })
        : t("standing.cpus", { held: amount(cpus_held), limit: amount(quota.cpus) })}
      {quota.memory_gb === null
        ? t("standing.memoryUnlimited", { held: size(memory_gb_held) })
        : t("standing.memory", { held: size(memory_gb_held), limit: size(quota.memory_gb) })}
      {quota.storage_gb === null
        ? t("standing.storageUnlimited", { held: size(storage_gb_used) })
        : t("standing.storage", { held: size(storage_gb_used), limit: size(quota.storage_gb) })}
      {eachUser.length > 0 && t("standing.eachUser", { limits: eachUser.join(", ") })}
      {gpus.length > 0 && gpus.every((row) => !row.guaranteed) && t("standing.noGuarantee")}
    </Facts>
  );
}
