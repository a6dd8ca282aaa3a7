import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { LIVE, SLOW } from "@/features/resources/api/resources";
import { LIVE_INTERVAL } from "@/features/workloads/api/workloads";
import type { ListQuery } from "@/lib/listing";

export type Notebook = Schemas["NotebookOut"];
type Query = ListQuery & { mine?: boolean; active?: boolean };

/** It holds hardware or waits for it, and nobody has asked it to stop. */
export function isOn({ state }: Pick<Notebook, "state">): boolean {
  return state === "queued" || state === "starting" || state === "running";
}

export function isOff({ state }: Pick<Notebook, "state">): boolean {
  return state === "stopped" || state === "failed";
}

function isChanging(notebook: Notebook): boolean {
  return notebook.state !== "running" && !isOff(notebook);
}

function at(notebook_id: string) {
  return { params: { path: { notebook_id } } };
}

export function useNotebooks(project_id: string, query: Query) {
  return useQuery({
    queryKey: ["notebooks", project_id, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/notebooks", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some(isChanging) ? 1000 : LIVE),
  });
}

/** Those of every project, for a site admin. */
export function useAllNotebooks(query: Query) {
  return useQuery({
    queryKey: ["notebooks", "all", query],
    queryFn: () => unwrap(api.GET("/api/v1/notebooks", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: LIVE,
  });
}

/** `awaited` is for someone who waits to enter it: every pause then adds to the start, in a hidden tab too. */
export function useNotebook(id: string, { awaited = false } = {}) {
  return useQuery({
    queryKey: ["notebook", id],
    queryFn: () => unwrap(api.GET("/api/v1/notebooks/{notebook_id}", at(id))),
    refetchIntervalInBackground: awaited,
    refetchInterval: ({ state: { data } }) => {
      if (!data || !isChanging(data)) return LIVE;
      return awaited && data.state === "starting" ? LIVE_INTERVAL / 2 : LIVE_INTERVAL;
    },
  });
}

export function useReadings(notebook: Notebook) {
  return useQuery({
    queryKey: ["notebook-use", notebook.id, notebook.workload?.id],
    queryFn: () => unwrap(api.GET("/api/v1/notebooks/{notebook_id}/use", at(notebook.id))),
    refetchInterval: notebook.state === "running" ? LIVE : SLOW,
  });
}

/** A request that answers with the notebook. The page that follows must not act on the state from before it. */
function useWrite<T = void>(send: (asked: T) => Promise<Notebook>, inlineError = false) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: send,
    onSuccess: async (notebook) => {
      await client.cancelQueries({ queryKey: ["notebook", notebook.id] });
      client.setQueryData(["notebook", notebook.id], notebook);
    },
    meta: { inlineError, invalidates: ["notebooks"] },
  });
}

export function useCreateNotebook(project_id: string) {
  return useWrite(
    (body: Schemas["NotebookIn"]) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/notebooks", { params: { path: { project_id } }, body })),
    true,
  );
}

export function useChangeNotebook(id: string) {
  return useWrite(
    (body: Schemas["NotebookChangeIn"]) => unwrap(api.PATCH("/api/v1/notebooks/{notebook_id}", { ...at(id), body })),
    true,
  );
}

export function useStartNotebook({ inlineError = false } = {}) {
  return useWrite((id: string) => unwrap(api.POST("/api/v1/notebooks/{notebook_id}/start", at(id))), inlineError);
}

export function useStopNotebook(id: string) {
  return useWrite(() => unwrap(api.POST("/api/v1/notebooks/{notebook_id}/stop", at(id))));
}

export function useExtendNotebook(id: string) {
  return useWrite((seconds: number | null) =>
    unwrap(api.POST("/api/v1/notebooks/{notebook_id}/extend", { ...at(id), body: { seconds } })),
  );
}

export function useSetNetwork(id: string) {
  return useWrite((network: boolean | null) =>
    unwrap(api.PUT("/api/v1/notebooks/{notebook_id}/network", { ...at(id), body: { network } })),
  );
}

export function useDeleteNotebook(id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/notebooks/{notebook_id}", at(id))),
    meta: { inlineError: true, invalidates: ["notebooks"] },
  });
}
