import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { Role } from "@/features/teams/team";
import type { ListQuery } from "@/lib/listing";

import { RIGHTS } from "./teams";

const MEMBERS = "/api/v1/teams/{team_id}/members";

export function useTeamMembers(team_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["teams", team_id, "members", query],
    queryFn: () => unwrap(api.GET(MEMBERS, { params: { path: { team_id }, query } })),
    select: ({ items, count }) => ({ count, items: items.map((member) => ({ ...member, id: member.user_id })) }),
    placeholderData: keepPreviousData,
  });
}

export function useAddTeamMember(team_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["TeamMemberIn"]) => unwrap(api.POST(MEMBERS, { params: { path: { team_id } }, body })),
    meta: { inlineError: true, invalidates: RIGHTS },
  });
}

export function useSetTeamRole(team_id: string) {
  return useMutation({
    mutationFn: ({ user_id, role }: { user_id: string; role: Role }) =>
      unwrap(api.PATCH(`${MEMBERS}/{user_id}`, { params: { path: { team_id, user_id } }, body: { role } })),
    meta: { invalidates: RIGHTS },
  });
}

/** After leaving, the team's own page is no longer there to refresh. */
export function useRemoveTeamMember(team_id: string, leaving = false) {
  return useMutation({
    mutationFn: (user_id: string) =>
      unwrap(api.DELETE(`${MEMBERS}/{user_id}`, { params: { path: { team_id, user_id } } })),
    meta: { invalidates: leaving ? ["projects", "project"] : RIGHTS },
  });
}
