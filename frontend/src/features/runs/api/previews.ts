import { useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type NodeState = Schemas["NodeStateOut"];

/** Ask only once the node has succeeded. */
export function useNodePreview(run_id: string, node: string) {
  return useQuery({
    queryKey: ["preview", run_id, node],
    queryFn: () =>
      unwrap(api.GET("/api/v1/runs/{run_id}/nodes/{node}/preview", { params: { path: { run_id, node } } })),
    staleTime: 60_000,
  });
}
