import { skipToken, useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";

import { api, unwrap } from "@/api/client";

export function getProject(project_id: string) {
  return unwrap(api.GET("/api/v1/projects/{project_id}", { params: { path: { project_id } } }));
}

export function useProject(id: string | undefined) {
  return useQuery({ queryKey: ["project", id], queryFn: id ? () => getProject(id) : skipToken, staleTime: 30_000 });
}

/** Whether the user may change things in the project of the current address. The server decides; this only hides. */
export function useCanEdit(): boolean {
  const role = useProject(useParams().projectId).data?.role;
  return role === "member" || role === "admin";
}
