import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type GitCredential = Schemas["GitCredentialOut"];

export function useGitAuthor() {
  return useQuery({ queryKey: ["git-author"], queryFn: () => unwrap(api.GET("/api/v1/me/git-author")) });
}

export function useSetGitAuthor() {
  return useMutation({
    mutationFn: (body: Schemas["GitAuthorIn"]) => unwrap(api.PATCH("/api/v1/me/git-author", { body })),
    meta: { inlineError: true, invalidates: ["git-author"] },
  });
}

export function useGitCredentials(query: ListQuery) {
  return useQuery({
    queryKey: ["git-credentials", query],
    queryFn: () => unwrap(api.GET("/api/v1/git-credentials", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function useSetGitCredential() {
  return useMutation({
    mutationFn: (body: Schemas["GitCredentialIn"]) => unwrap(api.POST("/api/v1/git-credentials", { body })),
    gcTime: 0, // The request holds the token.
    meta: { inlineError: true, invalidates: ["git-credentials"] },
  });
}

export function useDeleteGitCredential() {
  return useMutation({
    mutationFn: (credential_id: string) =>
      unwrap(api.DELETE("/api/v1/git-credentials/{credential_id}", { params: { path: { credential_id } } })),
    meta: { invalidates: ["git-credentials"] },
  });
}
