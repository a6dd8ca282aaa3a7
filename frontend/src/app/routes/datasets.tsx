import { ConnectionsLink } from "@/features/connections/components/ConnectionsLink";
import { DatasetPage } from "@/features/datasets/pages/DatasetPage";
import { DatasetsPage } from "@/features/datasets/pages/DatasetsPage";
import { ImportPage } from "@/features/datasets/pages/ImportPage";
import { NewDatasetPage } from "@/features/datasets/pages/NewDatasetPage";
import { RereadPage } from "@/features/datasets/pages/RereadPage";
import { OpenInNotebook } from "@/features/notebooks/components/OpenInNotebook";
import { TrainButton } from "@/features/pipelines/templates/TrainButton";

import { datasetKinds } from "./datasetKinds";
import type { Routes } from "./routes";

export const datasets: Routes = {
  project: [
    { path: "datasets", Component: DatasetsPage },
    { path: "datasets/new", element: <NewDatasetPage kinds={datasetKinds} otherSources={<ConnectionsLink />} /> },
    { path: "datasets/imports/:importId", Component: ImportPage },
    { path: "datasets/:datasetId/reread", element: <RereadPage kinds={datasetKinds} /> },
    {
      path: "datasets/:datasetId",
      element: (
        <DatasetPage
          kinds={datasetKinds}
          action={(dataset) => <TrainButton datasetId={dataset} />}
          versionAction={(id, version) => <OpenInNotebook source={{ kind: "dataset", id, version }} />}
        />
      ),
    },
  ],
};
