import { LabellingPage } from "@/features/images/pages/LabellingPage";

import type { Routes } from "./routes";

export const images: Routes = {
  project: [{ path: "datasets/:datasetId/label", Component: LabellingPage }],
};
