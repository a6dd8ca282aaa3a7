import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

import type { GalleryQuery } from "./gallery";

export type Draft = Schemas["DraftOut"];

const OTHERS_EDITS_MS = 4000;

export function useDraft(dataset_id: string, { watch = false } = {}) {
  return useQuery({
    queryKey: ["draft", dataset_id],
    queryFn: async () =>
      (await unwrap(api.GET("/api/v1/datasets/{dataset_id}/draft", { params: { path: { dataset_id } } }))).draft,
    refetchInterval: watch && OTHERS_EDITS_MS,
  });
}

export function useStartDraft(dataset_id: string) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/datasets/{dataset_id}/draft", { params: { path: { dataset_id } } })),
    onSuccess: (draft) => client.setQueryData(["draft", dataset_id], draft),
  });
}

/** Fetched again whenever the draft's revision moves. `asked` tells an older revision of a page from another page. */
export function useDraftGallery({ id: draft_id, revision }: Draft, query: GalleryQuery) {
  return useQuery({
    queryKey: ["draft-gallery", draft_id, revision, query],
    queryFn: async ({ signal }) => ({
      ...(await unwrap(api.GET("/api/v1/drafts/{draft_id}/images", { params: { path: { draft_id }, query }, signal }))),
      asked: JSON.stringify(query),
    }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

/** Labels, or with null undoes. Steps reach the server one at a time, in the order in which keys were pressed. */
export function useEdit({ id: draft_id, dataset_id }: Draft) {
  const client = useQueryClient();
  const params = { path: { draft_id } };
  return useMutation({
    scope: { id: draft_id },
    mutationFn: (body: Schemas["LabelsIn"] | null) =>
      unwrap(
        body
          ? api.POST("/api/v1/drafts/{draft_id}/labels", { params, body })
          : api.POST("/api/v1/drafts/{draft_id}/undo", { params }),
      ),
    onSuccess: async ({ draft }) => {
      await client.cancelQueries({ queryKey: ["draft", dataset_id] });
      client.setQueryData(["draft", dataset_id], draft);
    },
  });
}

/** Renames the class with this id, or adds one. */
export function useNameClass(draft_id: string, class_id?: number) {
  return useMutation({
    mutationFn: async (name: string) => {
      const body = { name };
      if (class_id === undefined) {
        await unwrap(api.POST("/api/v1/drafts/{draft_id}/classes", { params: { path: { draft_id } }, body }));
      } else {
        const params = { path: { draft_id, class_id } };
        await unwrap(api.PATCH("/api/v1/drafts/{draft_id}/classes/{class_id}", { params, body }));
      }
    },
    meta: { invalidates: ["draft"], inlineError: true },
  });
}

export function useRemoveClass(draft_id: string) {
  return useMutation({
    scope: { id: draft_id },
    mutationFn: (class_id: number) =>
      unwrap(api.DELETE("/api/v1/drafts/{draft_id}/classes/{class_id}", { params: { path: { draft_id, class_id } } })),
    meta: { invalidates: ["draft"] },
  });
}

export function usePublish(draft_id: string, onDone: (number: number) => void) {
  const client = useQueryClient();
  return useMutation({
    scope: { id: draft_id },
    mutationFn: (seen: number) =>
      unwrap(api.POST("/api/v1/drafts/{draft_id}/publish", { params: { path: { draft_id } }, body: { seen } })),
    onSuccess: async ({ number }) => {
      await client.invalidateQueries({ queryKey: ["dataset"] });
      onDone(number);
    },
    meta: { invalidates: ["datasets"], inlineError: true },
  });
}

export function useDiscard(draft_id: string, onDone: () => void) {
  return useMutation({
    scope: { id: draft_id },
    mutationFn: (seen: number) =>
      unwrap(api.DELETE("/api/v1/drafts/{draft_id}", { params: { path: { draft_id }, query: { seen } } })),
    onSuccess: onDone,
  });
}
