import { BatchesPage } from "@/features/batches/pages/BatchesPage";
import { BatchPage } from "@/features/batches/pages/BatchPage";

import type { Routes } from "./routes";

export const batches: Routes = {
  project: [
    { path: "batches", Component: BatchesPage },
    { path: "batches/:batchId", Component: BatchPage },
  ],
};
