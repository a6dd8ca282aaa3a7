import { Alert, Code, Paper } from "@mantine/core";
import { IconInfoCircle, IconServer } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { type Node, useAllNodes } from "@/features/cluster/api/nodes";
import { ClusterMap } from "@/features/cluster/components/ClusterMap";
import { Headline } from "@/features/cluster/components/Headline";
import { NodeDrawer } from "@/features/cluster/components/NodeDrawer";
import { useIdleIds, useOpenNode } from "@/features/cluster/hooks";
import { SimulatedNote } from "@/features/resources/components/Simulated";
import { useIdleHolders } from "@/features/usage/api/usage";
import { History } from "@/features/usage/components/History";
import { IdleHolders } from "@/features/usage/components/IdleHolders";

export function ClusterPage() {
  const { t } = useTranslation();
  const nodes = useAllNodes();
  return (
    <Page title={t("nav.cluster")} description={t("cluster.description")} badge={<SimulatedNote />}>
      <Loaded query={nodes}>
        {(all) =>
          all.length > 0 ? (
            <Cluster nodes={all} />
          ) : (
            <Paper withBorder>
              <Empty icon={IconServer} title={t("nodes.empty")} text={t("nodes.emptyText")} />
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}

function Cluster({ nodes }: { nodes: Node[] }) {
  const { t } = useTranslation();
  const idle = useIdleHolders();
  const idleIds = useIdleIds(idle.data);
  const [opened, open] = useOpenNode(nodes);
  const models = [...new Set(nodes.flatMap((node) => node.devices.map((device) => device.model)))].sort();
  const refused = nodes.some((node) => node.gpu_problem || node.gpu_checks.length > 0);
  return (
    <>
      <Headline nodes={nodes} idle={idle.data} />
      <ClusterMap nodes={nodes} idle={idleIds} onOpen={open} />
      <History models={models} />
      {models.length > 0 ? (
        <Loaded query={idle}>{(holders) => <IdleHolders idle={holders} />}</Loaded>
      ) : (
        <Alert role="note" icon={<IconInfoCircle size={18} />} title={t("cluster.noGpus")}>
          {t(refused ? "cluster.gpusRefused" : "cluster.noGpusText")}{" "}
          {!refused && <Code bg="var(--mantine-color-body)">modelyard up --simulate-gpus 4</Code>}
        </Alert>
      )}
      {opened && <NodeDrawer node={opened} idle={idleIds} onClose={() => open(null)} />}
    </>
  );
}
