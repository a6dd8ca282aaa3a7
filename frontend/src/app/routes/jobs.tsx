import { JobPage } from "@/features/jobs/pages/JobPage";
import { JobsPage } from "@/features/jobs/pages/JobsPage";
import { NoticesPage } from "@/features/notices/pages/NoticesPage";
import { paths } from "@/lib/paths";

import type { Routes } from "./routes";

export const jobs: Routes = {
  user: [{ path: paths.notices, Component: NoticesPage }],
  project: [
    { path: "jobs", Component: JobsPage },
    { path: "jobs/:jobId", Component: JobPage },
  ],
};
