import { DatasetPage } from "@/features/datasets/pages/DatasetPage";
import { DatasetsPage } from "@/features/datasets/pages/DatasetsPage";
import { NewDatasetPage } from "@/features/datasets/pages/NewDatasetPage";
import { TrainButton } from "@/features/pipelines/components/TrainButton";

import { datasetKinds } from "./datasetKinds";
import type { Routes } from "./routes";

export const datasets: Routes = {
  project: [
    { path: "datasets", Component: DatasetsPage },
    { path: "datasets/new", Component: NewDatasetPage },
    { path: "datasets/:datasetId", element: <DatasetPage kinds={datasetKinds} action={(dataset) => <TrainButton datasetId={dataset} />} /> },
  ],
};
