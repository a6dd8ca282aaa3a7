import type { ReactNode } from "react";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { useDataset, useDatasetVersion } from "@/features/datasets/api/datasets";
import type { VersionProps } from "@/features/datasets/kinds";
import { useRouteParam, useVersionParam } from "@/lib/route";

interface Props {
  children: (found: VersionProps) => ReactNode;
}

/** The dataset and the version that the address names. */
export function LoadedVersion({ children }: Props) {
  return (
    <Loaded query={useDataset(useRouteParam("datasetId"))} page>
      {(dataset) => <Version dataset={dataset}>{children}</Version>}
    </Loaded>
  );
}

function Version({ dataset, children }: Props & { dataset: Schemas["DatasetDetail"] }) {
  return (
    <Loaded query={useDatasetVersion(dataset.id, useVersionParam() ?? dataset.latest.number)} page>
      {(version) => children({ dataset, version })}
    </Loaded>
  );
}
