import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { failure, unreachable } from "@/api/errors";
import type { ListQuery } from "@/lib/listing";

export type Entry = Schemas["FolderEntryOut"];
export type Listed = Schemas["FolderListingOut"];
export type Piece = Schemas["ViewPiece"];

/** A notebook's home, or a project's shared folder. */
export type Folder = { notebook: string } | { project: string };

const REFRESH = 10_000;

function urlOf(folder: Folder, route: string, path: string) {
  const base = "notebook" in folder ? `notebooks/${folder.notebook}` : `projects/${folder.project}/shared`;
  return `/api/v1/${base}/${route}?${new URLSearchParams({ path })}`;
}

export const fileUrl = (folder: Folder, path: string) => urlOf(folder, "file", path);
export const zipUrl = (folder: Folder, path: string) => urlOf(folder, "files/download", path);

export function useFiles(folder: Folder, query: ListQuery & { path: string; hidden: boolean }) {
  return useQuery({
    queryKey: ["files", folder, query],
    queryFn: () =>
      unwrap(
        "notebook" in folder
          ? api.GET("/api/v1/notebooks/{notebook_id}/files", {
              params: { path: { notebook_id: folder.notebook }, query },
            })
          : api.GET("/api/v1/projects/{project_id}/shared/files", {
              params: { path: { project_id: folder.project }, query },
            }),
      ),
    placeholderData: keepPreviousData,
    // A search walks the whole folder.
    refetchInterval: query.search ? false : REFRESH,
    retry: false,
  });
}

/** Every route that downloads a file has one beneath it, `/view`, that lays the file out. */
export function useFileView(downloadUrl: string, version?: string | null) {
  return useQuery({
    queryKey: ["file-view", downloadUrl, version],
    queryFn: async ({ signal }) => {
      const response = await fetch(downloadUrl.replace(/\?|$/, "/view$&"), { signal }).catch(() => {
        throw unreachable();
      });
      const body: unknown = await response.json().catch(() => null);
      // A missing file is no reason to say that the whole page is missing.
      if (!response.ok) throw new Error(failure(response.status, body).message);
      return body as Schemas["FileView"];
    },
    placeholderData: (previous, query) => (query?.queryKey[1] === downloadUrl ? previous : undefined),
    staleTime: Infinity,
    gcTime: 0,
    retry: false,
  });
}

export function useClearShared(project_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/projects/{project_id}/shared", { params: { path: { project_id } } })),
    meta: { invalidates: ["files"] },
  });
}
