import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

import { LIVE_INTERVAL } from "./workloads";

const MAX_CHARACTERS = 400_000;

const START = { text: "", cursor: 0, more: false, finished: false, clipped: false };

/** A workload's log so far. Each poll asks only for what is new, and a very long log keeps its end. */
export function useLog(workload_id: string, interval = LIVE_INTERVAL) {
  return useQuery({
    queryKey: ["log", workload_id],
    queryFn: async ({ client, queryKey }) => {
      const known = client.getQueryData<typeof START>(queryKey) ?? START;
      const params = { path: { workload_id }, query: { after: known.cursor } };
      const next = await unwrap(api.GET("/api/v1/workloads/{workload_id}/logs", { params }));
      const text = known.text + next.text;
      return { ...next, text: text.slice(-MAX_CHARACTERS), clipped: known.clipped || text.length > MAX_CHARACTERS };
    },
    refetchInterval: ({ state: { data } }) => (data?.finished ? false : data?.more ? 1 : interval),
  });
}
