import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { Role } from "@/features/teams/team";
import type { ListQuery } from "@/lib/listing";

const TEAM = "/api/v1/teams/{team_id}";

/** A role in a team decides what can be opened and changed in its projects. */
export const RIGHTS = ["teams", "projects", "project", "members"];

export function useTeams(query: ListQuery & { role?: Role }) {
  return useQuery({
    queryKey: ["teams", query],
    queryFn: () => unwrap(api.GET("/api/v1/teams", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function useTeam(team_id: string) {
  return useQuery({
    queryKey: ["teams", team_id],
    queryFn: () => unwrap(api.GET(TEAM, { params: { path: { team_id } } })),
  });
}

export function useCreateTeam() {
  return useMutation({
    mutationFn: (name: string) => unwrap(api.POST("/api/v1/teams", { body: { name } })),
    meta: { inlineError: true, invalidates: ["teams"] },
  });
}

export function useUpdateTeam(team_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["TeamEdit"]) => unwrap(api.PATCH(TEAM, { params: { path: { team_id } }, body })),
    meta: { inlineError: true, invalidates: RIGHTS },
  });
}

export function useDeleteTeam(team_id: string) {
  return useMutation({
    mutationFn: (move_to: string | null) =>
      unwrap(api.DELETE(TEAM, { params: { path: { team_id }, query: { move_to } } })),
    // Not the teams: this one's page is still open, and would ask for what is gone.
    meta: { inlineError: true, invalidates: ["projects", "project"] },
  });
}
