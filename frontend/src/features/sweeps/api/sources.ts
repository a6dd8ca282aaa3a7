import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Knob = Schemas["Knob"];
export type Offer = Schemas["SweepOptions"] & { hardware?: Schemas["HardwareOut"] };

/** What a sweep's trials run. */
export interface Source {
  kind: "job" | "pipeline";
  id: string;
}

export function useSources(project_id: string, kind: Source["kind"], search: string) {
  const params = { path: { project_id }, query: { search, limit: 200 } };
  return useQuery({
    queryKey: ["sweep sources", project_id, kind, search],
    queryFn: async (): Promise<{ id: string; name: string; created_at: string }[]> => {
      if (kind === "pipeline")
        return (await unwrap(api.GET("/api/v1/projects/{project_id}/pipelines", { params }))).items;
      const jobs = { ...params, query: { ...params.query, kind } };
      return (await unwrap(api.GET("/api/v1/projects/{project_id}/workloads", { params: jobs }))).items;
    },
    placeholderData: keepPreviousData,
  });
}

/** As the server holds it now: an earlier answer may be from before the editor's last save. */
export function useOffer({ kind, id }: Source) {
  return useQuery({
    queryKey: ["sweep options", kind, id],
    queryFn: async (): Promise<Offer> => {
      if (kind === "pipeline") {
        const params = { path: { pipeline_id: id } };
        return unwrap(api.GET("/api/v1/pipelines/{pipeline_id}/sweep-options", { params }));
      }
      const params = { path: { job_id: id } };
      const [options, { hardware }] = await Promise.all([
        unwrap(api.GET("/api/v1/jobs/{job_id}/sweep-options", { params })),
        unwrap(api.GET("/api/v1/jobs/{job_id}", { params })),
      ]);
      return { ...options, hardware };
    },
    gcTime: 0,
  });
}
