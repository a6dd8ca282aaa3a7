import { skipToken, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type ModelImport = Schemas["ModelImportOut"];

export const isUnderWay = ({ state }: ModelImport) => state === "queued" || state === "starting" || state === "running";

export function useModelImport(model_import_id: string | null) {
  return useQuery({
    queryKey: ["model-import", model_import_id],
    queryFn: model_import_id
      ? () => unwrap(api.GET("/api/v1/model-imports/{model_import_id}", { params: { path: { model_import_id } } }))
      : skipToken,
    refetchInterval: ({ state }) => (state.data && isUnderWay(state.data) ? 400 : false),
  });
}

export function useImportModel() {
  return useMutation({
    mutationFn: ({ upload_id, body }: { upload_id: string; body: Schemas["ModelImportIn"] }) =>
      unwrap(api.POST("/api/v1/uploads/{upload_id}/model-import", { params: { path: { upload_id } }, body })),
    meta: { inlineError: true },
  });
}
