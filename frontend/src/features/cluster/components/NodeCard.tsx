import { Group, SimpleGrid, Text, UnstyledButton } from "@mantine/core";
import { memo } from "react";
import { useTranslation } from "react-i18next";

import type { Node } from "@/features/cluster/api/nodes";
import { Simulated } from "@/features/resources/components/Simulated";

import { GpuTile, type Look } from "./GpuTile";
import classes from "./map.module.css";
import { CpuMeter, MemoryMeter } from "./NodeMeters";
import { NodeState } from "./NodeState";

export function modelsOf(node: Node): string {
  return [...new Set(node.devices.map((device) => device.model))].join(", ");
}

interface Props {
  node: Node;
  look: Look;
  onOpen: (id: string) => void;
}

/** A node on the map. A refresh draws again only those that changed. */
export const NodeCard = memo(function NodeCard({ node, look, onOpen }: Props) {
  const { t } = useTranslation();
  return (
    // The name is the button for the keyboard, and its click rises to here.
    <div
      role="group"
      aria-label={node.name}
      className={classes.node}
      data-offline={!node.online || undefined}
      onClick={() => onOpen(node.id)}
    >
      <Group gap={6} wrap="nowrap" mih={20}>
        <UnstyledButton className={classes.name}>{node.name}</UnstyledButton>
        <NodeState node={node} quiet />
        <Text component="div" size="xs" c="dimmed" ml="auto" truncate>
          {node.gpus_simulated ? <Simulated /> : !look.compact && (modelsOf(node) || t("nodes.noGpus"))}
        </Text>
      </Group>
      {node.devices.length > 0 && (
        <div className={look.compact ? classes.squares : classes.gpus}>
          {node.devices.map((device) => (
            <GpuTile key={device.index} node={node} device={device} look={look} />
          ))}
        </div>
      )}
      {look.compact ? (
        node.devices.length === 0 && <CpuMeter node={node} titled brief />
      ) : (
        <SimpleGrid cols={2} mt="auto">
          <CpuMeter node={node} titled brief={node.gpus > 0} />
          <MemoryMeter node={node} titled brief={node.gpus > 0} />
        </SimpleGrid>
      )}
    </div>
  );
});
