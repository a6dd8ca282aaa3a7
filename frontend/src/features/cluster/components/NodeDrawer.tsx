import { Alert, Badge, Drawer, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconShieldOff } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { Section } from "@/components/Section";
import { TeamTag } from "@/components/TeamTag";
import type { Holder, Node } from "@/features/cluster/api/nodes";
import { heldShare, readings } from "@/features/cluster/totals";
import { GpuModel } from "@/features/resources/components/Simulated";
import { StopButton } from "@/features/resources/components/StopButton";
import { WorkloadName } from "@/features/resources/components/WorkloadName";
import { useAmounts } from "@/features/resources/useAmounts";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

import { GpuChecks } from "./GpuChecks";
import { Maintenance } from "./Maintenance";
import { CpuMeter, MemoryMeter } from "./NodeMeters";
import { NodeFiles } from "./NodeFiles";
import { NodeState } from "./NodeState";

interface Props {
  node: Node;
  idle: ReadonlySet<string>;
  onClose: () => void;
}

/** All that is known about one node. It lies under the dialogs that its buttons open. */
export function NodeDrawer({ node, idle, onClose }: Props) {
  const { t } = useTranslation();
  return (
    <Drawer
      opened
      position="right"
      size={720}
      padding="lg"
      zIndex={190}
      title={node.name}
      styles={{ title: { fontSize: 18, fontWeight: 620 } }}
      closeButtonProps={{ "aria-label": t("common.close") }}
      onClose={onClose}
    >
      <Stack>
        <Group justify="space-between">
          <Group gap={6}>
            <NodeState node={node} />
          </Group>
          <Maintenance node={node} />
        </Group>
        <SimpleGrid cols={2} spacing="xl">
          <CpuMeter node={node} titled />
          <MemoryMeter node={node} titled />
        </SimpleGrid>
        {node.sandbox_problem && (
          <Alert role="note" color="orange" icon={<IconShieldOff size={18} />} title={t("nodes.noSandbox")}>
            {node.sandbox_problem} {t("nodes.noSandboxText")}
          </Alert>
        )}
        <NodeFiles node={node} />
        <Holders node={node} idle={idle} />
        {node.devices.length > 0 && <Devices node={node} />}
        {(node.gpu_checks.length > 0 || node.gpu_problem) && (
          <Section title={t("nodes.selfcheck")}>
            <GpuChecks checks={node.gpu_checks} problem={node.gpu_problem} />
          </Section>
        )}
      </Stack>
    </Drawer>
  );
}

function Holders({ node, idle }: Omit<Props, "onClose">) {
  const { t } = useTranslation();
  const { amount, gigabytes } = useAmounts();
  const format = useFormat();
  const now = useNow(10_000);
  const named = (holder: Holder) => ({ ...holder, id: holder.workload_id });

  function holding(holder: Holder) {
    const { gpu_indices, share, cpus, memory_gb } = holder;
    const rest = [t("resources.cpus", { count: cpus }), memory_gb > 0 && gigabytes(memory_gb * 1024)];
    return (
      <>
        <Group gap={4}>
          {gpu_indices.length > 0 &&
            t(share < 1 ? "nodes.shareOf" : "nodes.whole", { share: amount(share), indices: gpu_indices.join(", ") })}
          {holder.borrowing && <Badge size="sm">{t("cluster.borrowed")}</Badge>}
          {holder.idle_since && idle.has(holder.workload_id) && (
            <Badge size="sm" color="orange">
              {t("cluster.idle")}
            </Badge>
          )}
        </Group>
        <Text size="xs" c="dimmed">
          {[...rest, format.duration((now - Date.parse(holder.since)) / 1000)].filter(Boolean).join(" · ")}
        </Text>
      </>
    );
  }

  return (
    <Section flush title={t("nodes.workloads")} description={node.holders.length === 0 && t("nodes.noWorkloads")}>
      {node.holders.length > 0 && (
        <DataTable
          items={node.holders}
          rowKey={(holder) => `${holder.workload_id} ${holder.rank}`}
          columns={[
            { title: t("resources.workload"), cell: (holder) => <WorkloadName workload={named(holder)} /> },
            { title: t("resources.team"), cell: (holder) => <TeamTag id={holder.team_id}>{holder.team}</TeamTag> },
            { title: t("nodes.holds"), cell: holding },
            {
              title: t("common.actions"),
              align: "right",
              cell: (holder) => <StopButton workload={named(holder)} stopping={holder.stopping} />,
            },
          ]}
        />
      )}
    </Section>
  );
}

function Devices({ node }: { node: Node }) {
  const { t } = useTranslation();
  const { rough, gigabytes } = useAmounts();
  const format = useFormat();
  const rows = node.devices.map((device) => ({ device, ...readings(node, device) }));
  return (
    <Section flush title={t("resources.gpu")}>
      <DataTable
        items={rows}
        rowKey={({ device }) => device.index}
        columns={[
          { title: "#", cell: ({ device }) => device.index },
          { title: t("resources.model"), cell: ({ device }) => <GpuModel name={device.model} /> },
          { title: t("nodes.held"), align: "right", cell: ({ device }) => format.percent(heldShare(device)) },
          {
            title: t("cluster.shadings.use"),
            align: "right",
            cell: ({ use }) => (use === null ? "–" : format.percent(use, 0)),
          },
          {
            title: t("resources.memory"),
            align: "right",
            cell: ({ device, memory }) =>
              memory === null
                ? "–"
                : t("nodes.allocated", {
                    used: rough((memory * device.memory_mb) / 1024),
                    total: gigabytes(device.memory_mb),
                  }),
          },
          {
            title: t("cluster.shadings.temperature"),
            align: "right",
            cell: ({ temperature }) => (temperature === null ? "–" : `${Math.round(temperature)}°C`),
          },
        ]}
      />
    </Section>
  );
}
