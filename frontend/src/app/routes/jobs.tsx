import { JobPage } from "@/features/jobs/pages/JobPage";
import { JobsPage } from "@/features/jobs/pages/JobsPage";
import { NewJobPage } from "@/features/jobs/pages/NewJobPage";
import { NoticesPage } from "@/features/notices/pages/NoticesPage";
import { SecretsPage } from "@/features/secrets/pages/SecretsPage";
import { paths } from "@/lib/paths";

import type { Routes } from "./routes";

export const jobs: Routes = {
  user: [{ path: paths.notices, Component: NoticesPage }],
  project: [
    { path: "jobs", Component: JobsPage },
    { path: "jobs/new", Component: NewJobPage },
    { path: "jobs/secrets", Component: SecretsPage },
    { path: "jobs/:jobId", Component: JobPage },
  ],
};
