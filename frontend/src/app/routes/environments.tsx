import { EnvironmentPage } from "@/features/environments/pages/EnvironmentPage";
import { EnvironmentsPage } from "@/features/environments/pages/EnvironmentsPage";

import type { Routes } from "./routes";

export const environments: Routes = {
  project: [
    { path: "environments", Component: EnvironmentsPage },
    { path: "environments/:environmentId", Component: EnvironmentPage },
  ],
};
