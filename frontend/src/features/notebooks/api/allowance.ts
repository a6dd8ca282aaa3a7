import { skipToken, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import { LIVE } from "@/features/resources/api/resources";
import { useProject } from "@/lib/project";
import { useProjectId } from "@/lib/route";

/** The quota of the team that pays for the project's work, beside what that team holds. */
export function useTeamQuota() {
  const team_id = useProject(useProjectId()).data?.team_id;
  return useQuery({
    queryKey: ["quotas", "of", team_id],
    queryFn: team_id
      ? () => unwrap(api.GET("/api/v1/teams/{team_id}/quota", { params: { path: { team_id } } }))
      : skipToken,
    refetchInterval: 2 * LIVE,
  });
}
