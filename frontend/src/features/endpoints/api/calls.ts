import { useMutation } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

const ENDPOINT = "/api/v1/endpoints/{endpoint_id}";

export function usePredict(endpoint_id: string) {
  return useMutation({
    mutationFn: (row: Record<string, unknown>) =>
      unwrap(api.POST(`${ENDPOINT}/predict`, { params: { path: { endpoint_id } }, body: { rows: [row] } })),
    meta: { inlineError: true },
  });
}

export function useInfer(endpoint_id: string) {
  return useMutation({
    mutationFn: (inputs: Record<string, unknown>) =>
      unwrap(api.POST(`${ENDPOINT}/infer`, { params: { path: { endpoint_id } }, body: { inputs } })),
    meta: { inlineError: true },
  });
}

export function usePredictFile(endpoint_id: string) {
  return useMutation({
    mutationFn: (file: File) => {
      const form = new FormData();
      form.set("file", file);
      const params = { path: { endpoint_id } };
      return unwrap(api.POST(`${ENDPOINT}/predict-file`, { params, body: { file: "" }, bodySerializer: () => form }));
    },
    meta: { inlineError: true },
  });
}

export function descriptionAddress(endpointId: string): string {
  return `/api/v1/endpoints/${endpointId}/openapi.json`;
}
