import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type Connection = Schemas["ConnectionOut"];
export type Target = Connection["target"];

const ALL = "/api/v1/projects/{project_id}/connections";
const ONE = "/api/v1/connections/{connection_id}";

export function useConnections(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["connections", project_id, query],
    queryFn: () => unwrap(api.GET(ALL, { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useConnection(connection_id: string) {
  return useQuery({
    queryKey: ["connection", connection_id],
    queryFn: () => unwrap(api.GET(ONE, { params: { path: { connection_id } } })),
  });
}

/** Changes the connection with this id, or without one adds a connection. */
export function useSaveConnection(project_id: string, connection_id?: string) {
  return useMutation({
    mutationFn: (body: Schemas["ConnectionIn"]) =>
      connection_id
        ? unwrap(api.PUT(ONE, { params: { path: { connection_id } }, body }))
        : unwrap(api.POST(ALL, { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["connections", "connection", "entries"] },
  });
}

export function useTestConnection(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["TrialIn"]) =>
      unwrap(api.POST(`${ALL}/test`, { params: { path: { project_id } }, body })),
    meta: { inlineError: true },
  });
}

export function useDeleteConnection(connection_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE(ONE, { params: { path: { connection_id } } })),
    meta: { invalidates: ["connections"] },
  });
}
