import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { LIVE, SLOW } from "@/features/resources/api/resources";

export type Report = Schemas["ReportOut"];
export type Forecast = Schemas["Forecast"];
export type ReportQuery = { team?: string; since: string; until: string };
export type HistoryQuery = Pick<Schemas["HistoryQuery"], "resource" | "span" | "gpu_model" | "team">;

export function useReport(query: ReportQuery) {
  return useQuery({
    queryKey: ["usage", "report", query],
    queryFn: () => unwrap(api.GET("/api/v1/usage", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: SLOW,
  });
}

export function exportAddress(query: ReportQuery & { by?: string }): string {
  return `/api/v1/usage.csv?${new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString()}`;
}

export function useHistory(query: HistoryQuery) {
  return useQuery({
    queryKey: ["usage", "history", query],
    queryFn: async () => ({ ...(await unwrap(api.GET("/api/v1/usage/history", { params: { query } }))), query }),
    placeholderData: keepPreviousData,
    refetchInterval: SLOW,
  });
}

export function useForecasts(team?: string) {
  return useQuery({
    queryKey: ["usage", "forecasts", team],
    queryFn: () => unwrap(api.GET("/api/v1/usage/forecasts", { params: { query: { team } } })),
    refetchInterval: SLOW,
  });
}

export function useIdleHolders(team?: string) {
  return useQuery({
    queryKey: ["usage", "idle", team],
    queryFn: () => unwrap(api.GET("/api/v1/usage/idle", { params: { query: { team } } })),
    refetchInterval: LIVE,
  });
}

/** Each of these teams' quota beside what it holds. */
export function useStandings(teams: string[]) {
  const ask = (team_id: string) => unwrap(api.GET("/api/v1/teams/{team_id}/quota", { params: { path: { team_id } } }));
  return useQuery({ queryKey: ["quotas", teams], queryFn: () => Promise.all(teams.map(ask)), refetchInterval: LIVE });
}
