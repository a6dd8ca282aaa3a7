import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Curve = Schemas["MetricCurve"];

export interface CurveQuery {
  runs: string[];
  names: string[];
  axis: "step" | "time";
  buckets: number;
  start?: number;
  end?: number;
}

/** `logged` is how many points the series hold, so that they are fetched again only once they have grown. */
export function useCurves(project_id: string, query: CurveQuery, logged: number, enabled: boolean) {
  return useQuery({
    queryKey: ["trackedCurves", project_id, query, logged],
    queryFn: async () => {
      const params = { path: { project_id }, query };
      const { curves } = await unwrap(api.GET("/api/v1/projects/{project_id}/tracked-runs/curves", { params }));
      // What was asked stays with the answer, which remains on screen while the next one loads.
      return { curves, query };
    },
    enabled,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 30_000,
  });
}
