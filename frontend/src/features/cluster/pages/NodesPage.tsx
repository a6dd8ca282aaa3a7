import { Anchor, Group, Stack, Text } from "@mantine/core";
import { IconAlertTriangleFilled, IconCheck, IconServer } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { type Node, useNodes } from "@/features/cluster/api/nodes";
import { GpuTile, type Look } from "@/features/cluster/components/GpuTile";
import { Maintenance } from "@/features/cluster/components/Maintenance";
import classes from "@/features/cluster/components/map.module.css";
import { modelsOf } from "@/features/cluster/components/NodeCard";
import { NodeDrawer } from "@/features/cluster/components/NodeDrawer";
import { CpuMeter, MemoryMeter } from "@/features/cluster/components/NodeMeters";
import { NodeState } from "@/features/cluster/components/NodeState";
import { useIdleIds, useOpenNode } from "@/features/cluster/hooks";
import { gpusOf } from "@/features/cluster/totals";
import { GpuModel, SimulatedNote } from "@/features/resources/components/Simulated";
import { useAmounts } from "@/features/resources/useAmounts";
import { useIdleHolders } from "@/features/usage/api/usage";
import { sum } from "@/features/usage/series";
import { useListing } from "@/lib/listing";
import { useTeamColour } from "@/lib/teamColours";

export function NodesPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const nodes = useNodes(listing.query);
  const idle = useIdleIds(useIdleHolders().data);
  const [opened, open] = useOpenNode(nodes.data?.items);
  const look: Look = { shading: "team", compact: true, colourOf: useTeamColour(), idle };
  return (
    <Page title={t("nav.nodes")} description={t("nodes.description")} badge={<SimulatedNote />}>
      <PagedList
        listing={listing}
        query={nodes}
        empty={<Empty icon={IconServer} title={t("nodes.empty")} text={t("nodes.emptyText")} />}
        columns={[
          {
            title: t("common.name"),
            cell: (node) => (
              <>
                <Anchor
                  component="button"
                  fw={540}
                  ta="left"
                  miw={90}
                  maw={150}
                  style={{ overflowWrap: "anywhere" }}
                  onClick={() => open(node.id)}
                >
                  {node.name}
                </Anchor>
                <Text size="xs" c="dimmed" style={{ whiteSpace: "nowrap" }}>
                  {t("nodes.running", { count: node.workloads })}
                </Text>
              </>
            ),
          },
          {
            title: t("common.state"),
            cell: (node) => (
              <Stack gap={4} align="flex-start">
                <NodeState node={node} />
              </Stack>
            ),
          },
          { title: t("nodes.cpus"), cell: (node) => <CpuMeter node={node} /> },
          { title: t("nodes.memory"), cell: (node) => <MemoryMeter node={node} /> },
          { title: t("nodes.gpus"), cell: (node) => <Gpus node={node} look={look} /> },
          { title: t("nodes.checks"), cell: (node) => <Checks node={node} onOpen={() => open(node.id)} /> },
          { title: t("common.actions"), align: "right", cell: (node) => <Maintenance node={node} /> },
        ]}
      />
      {opened && <NodeDrawer node={opened} idle={idle} onClose={() => open(null)} />}
    </Page>
  );
}

function Gpus({ node, look }: { node: Node; look: Look }) {
  const { t } = useTranslation();
  const { amount } = useAmounts();
  if (node.gpus === 0) return <Text c="dimmed">{t("common.none")}</Text>;
  return (
    <Stack gap={3} maw={160} fz="xs" className={classes.map}>
      {t("nodes.allocated", { used: amount(sum(node.holders.map(gpusOf))), total: node.gpus })}
      <div className={classes.squares}>
        {node.devices.map((device) => (
          <GpuTile key={device.index} node={node} device={device} look={look} />
        ))}
      </div>
      <Text component="div" inherit c="dimmed">
        <GpuModel name={modelsOf(node)} />
      </Text>
    </Stack>
  );
}

/** A line each for the GPUs' self-check, the sandbox and the volume. A fault opens the node, which says more. */
function Checks({ node, onOpen }: { node: Node; onOpen: () => void }) {
  const { t } = useTranslation();
  const failed = node.gpu_checks.filter((check) => !check.passed);
  const line = (text: string, fault?: string) => (
    <Group gap={5} wrap="nowrap" fz="xs" c={fault ? "var(--mantine-color-orange-light-color)" : "dimmed"}>
      {fault ? (
        <IconAlertTriangleFilled size={13} style={{ flex: "none" }} />
      ) : (
        <IconCheck size={13} style={{ flex: "none" }} />
      )}
      {fault ? (
        <Anchor component="button" c="inherit" fw={540} ta="left" underline="always" title={fault} onClick={onOpen}>
          {text}
        </Anchor>
      ) : (
        text
      )}
    </Group>
  );
  return (
    <Stack gap={2}>
      {node.gpu_problem && line(t("nodes.unchecked"), node.gpu_problem)}
      {failed[0] && line(t("nodes.failed", { count: failed.length }), failed[0].reason || t("nodes.gpuFailed"))}
      {node.gpu_checks.length > 0 && !failed[0] && line(t("nodes.passed", { count: node.gpu_checks.length }))}
      {line(t(node.sandbox_problem ? "nodes.noSandbox" : "nodes.sandbox"), node.sandbox_problem)}
      {node.has_volume && line(t("folders.node.volume"))}
      {node.volume_problem && line(t("folders.node.noVolume"), node.volume_problem)}
    </Stack>
  );
}
