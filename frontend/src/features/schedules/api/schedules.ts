import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type Schedule = Schemas["ScheduleDetail"];
export type Firing = Schemas["FiringOut"];

const ALL = "/api/v1/projects/{project_id}/schedules";
const ONE = "/api/v1/schedules/{schedule_id}";
const invalidates = ["schedules", "schedule", "firings"];

export function useSchedules(project_id: string, query: ListQuery & { pipeline_id?: string }) {
  return useQuery({
    queryKey: ["schedules", project_id, query],
    queryFn: () => unwrap(api.GET(ALL, { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: 10_000,
  });
}

export function useSchedule(schedule_id: string) {
  return useQuery({
    queryKey: ["schedule", schedule_id],
    queryFn: () => unwrap(api.GET(ONE, { params: { path: { schedule_id } } })),
    refetchInterval: 15_000,
  });
}

export function useFirings(schedule_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["firings", schedule_id, query],
    queryFn: () => unwrap(api.GET(`${ONE}/firings`, { params: { path: { schedule_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: 3000,
  });
}

export function useTimes(cron: string, time_zone: string) {
  return useQuery({
    queryKey: ["schedule times", cron, time_zone],
    queryFn: () => unwrap(api.GET("/api/v1/schedule-times", { params: { query: { cron, time_zone } } })),
    enabled: cron !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

/** Changes the schedule with this id, or without one adds a schedule. */
export function useSaveSchedule(project_id: string, schedule_id?: string) {
  return useMutation({
    mutationFn: ({ pipeline_id, ...body }: Omit<Schemas["ScheduleIn"], "paused">) =>
      schedule_id
        ? unwrap(api.PATCH(ONE, { params: { path: { schedule_id } }, body }))
        : unwrap(api.POST(ALL, { params: { path: { project_id } }, body: { ...body, pipeline_id, paused: false } })),
    meta: { inlineError: true, invalidates },
  });
}

export function useSetPaused(schedule_id: string) {
  const params = { path: { schedule_id } };
  return useMutation({
    mutationFn: (paused: boolean) => unwrap(api.POST(paused ? `${ONE}/pause` : `${ONE}/resume`, { params })),
    meta: { invalidates },
  });
}

export function useRunNow(schedule_id: string) {
  return useMutation({
    mutationFn: (at: string | null) =>
      unwrap(api.POST(`${ONE}/firings`, { params: { path: { schedule_id } }, body: { at } })),
    meta: { inlineError: true, invalidates: [...invalidates, "runs"] },
  });
}

export function useDeleteSchedule(schedule_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE(ONE, { params: { path: { schedule_id } } })),
    meta: { invalidates: ["schedules"] },
  });
}
