import { Alert, Badge, Group, Stack, Text } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle, IconBolt } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { StateBadge } from "@/components/StateBadge";
import type { NodeState } from "@/features/runs/api/previews";
import { useReason } from "@/features/runs/useReason";
import { useFormat } from "@/lib/useFormat";

const WRAPPED = { overflowWrap: "anywhere", whiteSpace: "pre-line" } as const;

export function NodeBadge({ state }: { state: NodeState }) {
  const { t } = useTranslation();
  if (!state.cached) return <StateBadge state={state.state} />;
  return (
    <Badge color="cyan" leftSection={<IconBolt size={12} />} miw="max-content">
      {t("outcome.cached")}
    </Badge>
  );
}

/** How one node of a run went: whether it came from the cache or why not, how long it took, and what it warned of. */
export function NodeOutcome({ state }: { state: NodeState }) {
  const { t } = useTranslation();
  const format = useFormat();
  const reason = useReason()(state);
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <NodeBadge state={state} />
        {state.seconds !== null && (
          <Text size="xs" c="dimmed">
            {t(state.cached ? "outcome.saved" : "outcome.took", { time: format.duration(state.seconds) })}
          </Text>
        )}
      </Group>
      {reason && (
        <Text size="sm" style={WRAPPED}>
          <Text span inherit c="dimmed">
            {t("outcome.whyLabel")}
          </Text>
          {reason}
        </Text>
      )}
      {state.message && (
        <Alert color="red" p="xs" icon={<IconAlertCircle size={18} />} style={WRAPPED}>
          {state.message}
        </Alert>
      )}
      {[...new Set(state.warnings)].map((warning) => (
        <Alert key={warning} color="yellow" role="status" p="xs" icon={<IconAlertTriangle size={18} />} style={WRAPPED}>
          {warning}
        </Alert>
      ))}
    </Stack>
  );
}
