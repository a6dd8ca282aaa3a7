import { ClusterPage } from "@/features/cluster/pages/ClusterPage";
import { NodesPage } from "@/features/cluster/pages/NodesPage";
import { QueuePage } from "@/features/queue/pages/QueuePage";
import { QuotasPage } from "@/features/quotas/pages/QuotasPage";
import { UsagePage } from "@/features/usage/pages/UsagePage";
import { paths } from "@/lib/paths";

import type { Routes } from "./routes";

export const cluster: Routes = {
  user: [
    { path: paths.queue, Component: QueuePage },
    { path: paths.usage, Component: UsagePage },
  ],
  admin: [
    { path: paths.cluster, Component: ClusterPage },
    { path: paths.nodes, Component: NodesPage },
    { path: paths.quotas, Component: QuotasPage },
  ],
};
