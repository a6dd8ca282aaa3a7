import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

const PROJECTS = "/api/v1/teams/{team_id}/projects";

export function useTeamProjects(team_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["projects", team_id, query],
    queryFn: () => unwrap(api.GET(PROJECTS, { params: { path: { team_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useHandOver(team_id: string, project_id: string) {
  return useMutation({
    mutationFn: (username: string) =>
      unwrap(
        api.PUT(`${PROJECTS}/{project_id}/owner`, { params: { path: { team_id, project_id } }, body: { username } }),
      ),
    meta: { inlineError: true, invalidates: ["projects", "project"] },
  });
}
