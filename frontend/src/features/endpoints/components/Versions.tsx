import { Badge, Box, Button, Text } from "@mantine/core";
import { IconArrowBackUp, IconArrowBigUpLines, IconRocket } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import { Meter } from "@/components/Meter";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { useRolloutStep } from "@/features/endpoints/api/rollouts";
import { type Share, split } from "@/features/endpoints/split";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

import { RolloutDialog } from "./RolloutDialog";

const COLOURS: Record<Share["role"], string> = {
  serving: "teal",
  incoming: "blue",
  canary: "orange",
  shadow: "violet",
  draining: "gray",
  failed: "red",
  stopped: "gray",
};

/** Who answers what share of the requests, and how well. */
export function Versions({ endpoint }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const { settings, watched_until } = endpoint;
  const shares = split(endpoint);
  const recordOf = ({ version }: Share) => endpoint.records.find((record) => record.version === version);
  const points = format.measure(settings.rollback_error_percent);
  const guard = [
    settings.auto_rollback ? t("rollout.guarded", { points }) : t("rollout.unguarded"),
    watched_until && t("rollout.watched", { time: format.dateTime(watched_until) }),
  ];
  return (
    <Section
      flush
      title={t("rollout.versions")}
      description={guard.filter(Boolean).join(" ")}
      actions={<Steps endpoint={endpoint} />}
    >
      <Box px="md" pb="sm" pt={4}>
        <Meter
          label={t("rollout.split")}
          scale={100}
          parts={shares
            .filter(({ role }) => role !== "shadow")
            .map(({ role, percent }) => ({ value: percent, colour: `var(--mantine-color-${COLOURS[role]}-filled)` }))}
        />
      </Box>
      <DataTable
        items={shares}
        rowKey={(share) => share.version}
        columns={[
          {
            title: t("common.version"),
            cell: ({ version: number }) => (
              <TextLink to={to.model(endpoint.version.model_id, number)}>
                {t("common.versionNumber", { number })}
              </TextLink>
            ),
          },
          {
            title: t("common.role"),
            cell: ({ role }) => (
              <Badge color={COLOURS[role]} miw="max-content">
                {t(`rollout.roles.${role}`)}
              </Badge>
            ),
          },
          { title: t("rollout.share"), align: "right", cell: ({ percent }) => format.percent(percent / 100) },
          { title: t("endpointTabs.replicas"), align: "right", cell: ({ running }) => running },
          {
            title: t("rollout.requests"),
            align: "right",
            cell: (share) => format.count(recordOf(share)?.answered ?? 0),
          },
          { title: t("rollout.errors"), align: "right", cell: (share) => format.count(recordOf(share)?.failed ?? 0) },
          {
            title: t("rollout.lastError"),
            cell: (share) => (
              <Text size="xs" c="dimmed" lineClamp={2} title={recordOf(share)?.last_error}>
                {recordOf(share)?.last_error || t("common.none")}
              </Text>
            ),
          },
        ]}
      />
    </Section>
  );
}

function Steps({ endpoint }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  const step = useRolloutStep(endpoint.id);
  const { candidate, rollback_version } = endpoint;
  const small = { size: "compact-sm", fz: "xs", disabled: step.isPending } as const;
  return (
    <ForMembers>
      {rollback_version !== null && (
        <Button
          {...small}
          variant="default"
          leftSection={<IconArrowBackUp size={14} />}
          // The second half of a double click would go back a version further.
          onClick={({ detail }) => detail < 2 && step.mutate({ step: "rollback", version: rollback_version })}
        >
          {t("rollout.rollBack", { number: rollback_version })}
        </Button>
      )}
      <DialogButton
        {...small}
        variant={candidate ? "default" : "filled"}
        leftSection={!candidate && <IconRocket size={14} />}
        dialog={(close) => <RolloutDialog endpoint={endpoint} onClose={close} />}
      >
        {t(candidate ? "rollout.change" : "rollout.dialog")}
      </DialogButton>
      {candidate && (
        <Button
          {...small}
          leftSection={<IconArrowBigUpLines size={14} />}
          onClick={() => step.mutate({ step: "promote", version: candidate.version })}
        >
          {t("rollout.promote", { number: candidate.version })}
        </Button>
      )}
    </ForMembers>
  );
}
