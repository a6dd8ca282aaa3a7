import { NodesPage } from "@/features/admin/pages/NodesPage";
import { paths } from "@/lib/paths";

import type { Routes } from "./routes";

export const cluster: Routes = { admin: [{ path: paths.nodes, Component: NodesPage }] };
