import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { Graph } from "@/features/graph/types";

/** The problems, columns and shapes of a draft, asked for whenever more than its layout changes. */
export function useAnalysis(project_id: string, draft: Graph) {
  const [graph] = useDebouncedValue(draft, 150);
  const nodes = graph.nodes.map(({ id, component, label, params }) => [id, component, label, params]);
  const meaning = { ...graph, nodes, notes: null };
  return useQuery({
    queryKey: ["analysis", project_id, meaning],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/analysis", {
          params: { path: { project_id } },
          body: { graph },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
}
