import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

import { RIGHTS } from "./teams";

const INVITATIONS = "/api/v1/teams/{team_id}/invitations";

export function useInvitations(team_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["invitations", team_id, query],
    queryFn: () => unwrap(api.GET(INVITATIONS, { params: { path: { team_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useInvite(team_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["InvitationIn"]) =>
      unwrap(api.POST(INVITATIONS, { params: { path: { team_id } }, body })),
    meta: { inlineError: true, invalidates: ["invitations"] },
  });
}

export function useRevokeInvitation(team_id: string) {
  return useMutation({
    mutationFn: (invitation_id: string) =>
      unwrap(api.DELETE(`${INVITATIONS}/{invitation_id}`, { params: { path: { team_id, invitation_id } } })),
    meta: { invalidates: ["invitations"] },
  });
}

export function useInvitationLink(token: string) {
  return useQuery({
    queryKey: ["invitation link", token],
    queryFn: () => unwrap(api.POST("/api/v1/invitations/inspect", { body: { token } })),
    staleTime: Infinity,
  });
}

export function useAcceptInvitation() {
  return useMutation({
    mutationFn: (token: string) => unwrap(api.POST("/api/v1/invitations/accept", { body: { token } })),
    meta: { inlineError: true, invalidates: RIGHTS },
  });
}

export function useSignUp() {
  return useMutation({
    mutationFn: (body: Schemas["SignUpIn"]) => unwrap(api.POST("/api/v1/invitations/sign-up", { body })),
    meta: { inlineError: true },
  });
}
