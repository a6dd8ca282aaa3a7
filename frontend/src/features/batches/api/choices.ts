import { skipToken, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

/** These ask for nothing until the form has made the choice. */
export function useChosenModel(model_id: string | null) {
  return useQuery({
    queryKey: ["model", model_id],
    queryFn: model_id
      ? () => unwrap(api.GET("/api/v1/models/{model_id}", { params: { path: { model_id } } }))
      : skipToken,
    gcTime: 0,
  });
}

export function useChosenVersion(dataset_id: string | null, number: number | undefined) {
  const route = "/api/v1/datasets/{dataset_id}/versions/{number}";
  return useQuery({
    queryKey: ["dataset-version", dataset_id, number],
    queryFn:
      dataset_id && number ? () => unwrap(api.GET(route, { params: { path: { dataset_id, number } } })) : skipToken,
    staleTime: Infinity,
  });
}
