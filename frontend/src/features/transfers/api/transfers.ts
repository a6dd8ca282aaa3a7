import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Transfer = Schemas["TransferOut"];

export function useTransfers(run_id: string, state: string) {
  return useQuery({
    queryKey: ["transfers", run_id, state],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{run_id}/transfers", { params: { path: { run_id } } })),
    placeholderData: keepPreviousData,
    refetchInterval: state === "running" && 3000,
  });
}

export function useReadColumns(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["SourceNodeIn"]) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/source-columns", { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["analysis"] },
  });
}
