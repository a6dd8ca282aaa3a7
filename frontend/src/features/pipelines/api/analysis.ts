import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { Graph } from "@/features/graph/types";
import { workersOf } from "@/features/graph/workers";
import { type Choice, toRequest } from "@/features/workloads/choice";

/**
 * The problems, columns and shapes of a draft, asked for whenever more than its layout changes.
 * `choice` is the hardware of each worker, which decides how many the site can give.
 */
export function useAnalysis(project_id: string, draft: Graph, choice: Choice) {
  const [graph] = useDebouncedValue(draft, 150);
  const nodes = graph.nodes.map(({ id, component, label, params }) => [id, component, label, params]);
  const meaning = { ...graph, nodes, notes: null };
  const hardware = workersOf(graph) > 1 ? { memory_gb: 0, ...toRequest(choice) } : undefined;
  return useQuery({
    queryKey: ["analysis", project_id, meaning, hardware],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/analysis", {
          params: { path: { project_id } },
          body: { graph, hardware },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
}
