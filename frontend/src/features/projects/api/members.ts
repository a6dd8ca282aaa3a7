import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

const MEMBERS = "/api/v1/projects/{project_id}/members";

export function useMembers(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["members", project_id, query],
    queryFn: () => unwrap(api.GET(MEMBERS, { params: { path: { project_id }, query } })),
    select: ({ items, count }) => ({ count, items: items.map((member) => ({ ...member, id: member.user_id })) }),
    placeholderData: keepPreviousData,
  });
}

export function useAddMember(project_id: string, inlineError = false) {
  return useMutation({
    mutationFn: (body: Schemas["MemberIn"]) => unwrap(api.POST(MEMBERS, { params: { path: { project_id } }, body })),
    meta: { inlineError, invalidates: ["members", "project"] },
  });
}

export function useRemoveMember(project_id: string) {
  return useMutation({
    mutationFn: (user_id: string) =>
      unwrap(api.DELETE(`${MEMBERS}/{user_id}`, { params: { path: { project_id, user_id } } })),
    meta: { invalidates: ["members"] },
  });
}
