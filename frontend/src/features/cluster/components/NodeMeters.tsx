import { Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Meter } from "@/components/Meter";
import type { Holder, Node } from "@/features/cluster/api/nodes";
import { byTeam } from "@/features/cluster/totals";
import { useAmounts } from "@/features/resources/useAmounts";
import { useTeamColour } from "@/lib/teamColours";

interface Props {
  node: Node;
  /** It says what it measures, as it must outside a table's column. */
  titled?: boolean;
  /** It leaves out the real use. */
  brief?: boolean;
}

export function CpuMeter({ node, titled, brief }: Props) {
  const { t } = useTranslation();
  const { amount, rough } = useAmounts();
  const busy = node.online ? node.cores_busy : null;
  return (
    <Allocated
      title={titled && t("resources.cpu")}
      text={t("nodes.allocated", { used: amount(node.cpus_used), total: amount(node.cpus) })}
      note={
        !brief &&
        (busy === null
          ? t("nodes.cores", { count: node.cores })
          : t("nodes.coresBusy", { busy: rough(busy), cores: node.cores }))
      }
      scale={node.cpus}
      holders={node.holders}
      amount={(holder) => holder.cpus}
    />
  );
}

export function MemoryMeter({ node, titled, brief }: Props) {
  const { t } = useTranslation();
  const { rough, gigabytes } = useAmounts();
  const used = node.online ? node.memory_used_mb : null;
  return (
    <Allocated
      title={titled && t("resources.memory")}
      text={t("nodes.allocated", { used: rough(node.memory_allocated_mb / 1024), total: gigabytes(node.memory_mb) })}
      note={!brief && (used === null ? t("resources.noReading") : t("nodes.memoryUsed", { used: gigabytes(used) }))}
      scale={node.memory_mb / 1024}
      holders={node.holders}
      amount={(holder) => holder.memory_gb}
    />
  );
}

interface AllocatedProps {
  title?: string | false;
  text: string;
  note: string | false;
  scale: number;
  holders: Holder[];
  amount: (holder: Holder) => number;
}

function Allocated({ title, text, note, scale, holders, amount }: AllocatedProps) {
  const colourOf = useTeamColour();
  const parts = byTeam(holders, amount).map((team) => ({ value: team.amount, colour: colourOf(team.id) }));
  return (
    <Stack gap={3}>
      <Group justify="space-between" gap={0} fz="xs">
        {title && (
          <Text inherit c="dimmed">
            {title}
          </Text>
        )}
        {text}
      </Group>
      <Meter thin label={text} scale={scale} parts={parts} />
      {note && (
        <Text size="xs" c="dimmed">
          {note}
        </Text>
      )}
    </Stack>
  );
}
