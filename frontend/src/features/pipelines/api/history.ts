import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Revision = Schemas["RevisionOut"];

const REVISIONS = "/api/v1/pipelines/{pipeline_id}/revisions";

/** Never kept once unused, since each save changes it. `before` runs first, so that the list has the latest edit. */
export function useRevisions(pipeline_id: string, limit: number, before?: () => Promise<unknown>) {
  return useQuery({
    queryKey: ["revisions", pipeline_id, limit],
    queryFn: async () => {
      await before?.();
      return unwrap(api.GET(REVISIONS, { params: { path: { pipeline_id }, query: { limit } } }));
    },
    gcTime: 0,
  });
}

export function useRevision(pipeline_id: string, number: number | undefined) {
  return useQuery({
    queryKey: ["revision", pipeline_id, number],
    queryFn: number
      ? () => unwrap(api.GET(`${REVISIONS}/{number}`, { params: { path: { pipeline_id, number } } }))
      : skipToken,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}

export function restoreRevision(pipeline_id: string, number: number, revision: number) {
  const request = { params: { path: { pipeline_id, number } }, body: { revision } };
  return unwrap(api.POST(`${REVISIONS}/{number}/restore`, request));
}
