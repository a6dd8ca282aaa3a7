import { Badge, Group, Progress, Stack, Text } from "@mantine/core";
import { IconServer } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { StateBadge } from "@/components/StateBadge";
import { useNodes } from "@/features/admin/api/nodes";
import { GpuChecks } from "@/features/admin/components/GpuChecks";
import { useListing } from "@/lib/listing";

export function NodesPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const nodes = useNodes(listing.query);
  return (
    <Page title={t("nav.nodes")} description={t("nodes.description")}>
      <PagedList
        listing={listing}
        query={nodes}
        empty={<Empty icon={IconServer} title={t("nodes.empty")} text={t("nodes.emptyText")} />}
        columns={[
          { title: t("common.name"), cell: (node) => node.name },
          { title: t("common.state"), cell: (node) => <StateBadge state={node.online ? "online" : "offline"} /> },
          { title: t("nodes.cores"), cell: (node) => node.cores },
          { title: t("nodes.cpus"), cell: (node) => <Allocation used={node.cpus_used} total={node.cpus} /> },
          {
            title: t("nodes.gpus"),
            cell: (node) => (
              <Group gap="xs">
                <Allocation used={node.gpus_used} total={node.gpus} />
                {node.gpus_simulated && node.gpus > 0 && <Badge color="yellow">{t("nodes.simulated")}</Badge>}
              </Group>
            ),
          },
          {
            title: t("nodes.selfcheck"),
            cell: (node) => <GpuChecks checks={node.gpu_checks} problem={node.gpu_problem} />,
          },
          { title: t("nodes.workloads"), align: "right", cell: (node) => node.workloads },
        ]}
      />
    </Page>
  );
}

function Allocation({ used, total }: { used: number; total: number }) {
  const { t } = useTranslation();
  if (total === 0) return <Text c="dimmed">{t("common.none")}</Text>;
  const label = t("nodes.allocated", { used, total });
  return (
    <Stack gap={4} w={140}>
      <Text size="xs">{label}</Text>
      <Progress aria-label={label} size="sm" value={(100 * used) / total} />
    </Stack>
  );
}
