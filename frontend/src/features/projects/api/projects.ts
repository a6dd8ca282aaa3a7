import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { hasStatus } from "@/api/errors";
import { useUser } from "@/features/auth/api/session";
import { lastProject } from "@/features/projects/lastProject";
import type { ListQuery } from "@/lib/listing";
import { getProject, useProject } from "@/lib/project";

export { useProject };

export function useProjects(query: ListQuery) {
  return useQuery({
    queryKey: ["projects", query],
    queryFn: () => unwrap(api.GET("/api/v1/projects", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

/** The project that this user last opened in this browser or, failing that, their personal one. */
export function useDefaultProject(enabled = true) {
  const user = useUser();
  const last = user && lastProject(user.id);
  return useQuery({
    queryKey: ["project", "default", last],
    queryFn: async () => {
      try {
        if (last) return await getProject(last);
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
      }
      return unwrap(api.GET("/api/v1/me/project"));
    },
    enabled,
    gcTime: 0,
  });
}

export function useCreateProject() {
  return useMutation({
    mutationFn: (body: Schemas["ProjectIn"]) => unwrap(api.POST("/api/v1/projects", { body })),
    meta: { inlineError: true, invalidates: ["projects"] },
  });
}

export function useUpdateProject(project_id: string, inlineError = false) {
  return useMutation({
    mutationFn: (body: Schemas["ProjectEdit"]) =>
      unwrap(api.PATCH("/api/v1/projects/{project_id}", { params: { path: { project_id } }, body })),
    meta: { inlineError, invalidates: ["projects", "project", "members"] },
  });
}
