import { Badge, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { StateBadge } from "@/components/StateBadge";

import { FailureBadge } from "./FailureBadge";

export type Attempt = Schemas["AttemptOut"];

const REQUEUED = { preempted: "grape", lost: "orange", crashed: "orange" };

/** Its node, and its GPUs there. */
export function Place({ attempt: { node, gpu_indices, gpu_model } }: { attempt: Attempt }) {
  const { t } = useTranslation();
  const model = gpu_model === "Simulated" ? t("hardware.simulatedGpu") : gpu_model;
  return (
    <>
      {node}
      {gpu_indices.length > 0 && (
        <Text size="xs" c="dimmed">
          {model} {gpu_indices.map((index) => `#${index}`).join(", ")}
        </Text>
      )}
    </>
  );
}

/** How it is getting on, or how it ended and why. */
export function Standing({ attempt: { outcome, reason, failure, stall, running_at } }: { attempt: Attempt }) {
  const { t } = useTranslation();
  return (
    <>
      <Group gap={6}>
        {outcome === "preempted" || outcome === "lost" || outcome === "crashed" ? (
          <Badge color={REQUEUED[outcome]}>{t(`jobs.outcomes.${outcome}`)}</Badge>
        ) : (
          <StateBadge state={outcome ?? (running_at ? "running" : "starting")} />
        )}
        <FailureBadge kind={failure} />
        {stall && stall !== "working" && <Badge color="orange">{t(`gang.stalls.${stall}`)}</Badge>}
      </Group>
      {reason && (
        <Text size="xs" c="dimmed" mt={4} lineClamp={3} title={reason} style={{ overflowWrap: "anywhere" }}>
          {reason}
        </Text>
      )}
    </>
  );
}
