import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

const GROUPS = "/api/v1/teams/{team_id}/groups";

export function useGroupRules(team_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["group rules", team_id, query],
    queryFn: () => unwrap(api.GET(GROUPS, { params: { path: { team_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useMapGroup(team_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["GroupRuleIn"]) => unwrap(api.POST(GROUPS, { params: { path: { team_id } }, body })),
    meta: { inlineError: true, invalidates: ["group rules"] },
  });
}

export function useUnmapGroup(team_id: string) {
  return useMutation({
    mutationFn: (rule_id: string) =>
      unwrap(api.DELETE(`${GROUPS}/{rule_id}`, { params: { path: { team_id, rule_id } } })),
    meta: { invalidates: ["group rules"] },
  });
}
