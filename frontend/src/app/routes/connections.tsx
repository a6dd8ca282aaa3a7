import { ConnectionPage } from "@/features/connections/pages/ConnectionPage";
import { ConnectionsPage } from "@/features/connections/pages/ConnectionsPage";

import type { Routes } from "./routes";

export const connections: Routes = {
  project: [
    { path: "connections", Component: ConnectionsPage },
    { path: "connections/:connectionId", Component: ConnectionPage },
  ],
};
