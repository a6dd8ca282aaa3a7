import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { ALLOCATION, LIVE } from "@/features/resources/api/resources";
import type { ListQuery } from "@/lib/listing";

export type Node = Schemas["NodeOut"];
export type Device = Schemas["DeviceOut"];
export type Holder = Schemas["HolderOut"];

const LONGEST_PAGE = 200;
const MANY_GPUS = 200;

function listNodes(query: ListQuery) {
  return unwrap(api.GET("/api/v1/nodes", { params: { query } }));
}

export function useNodes(query: ListQuery) {
  return useQuery({
    queryKey: ["nodes", query],
    queryFn: () => listNodes(query),
    placeholderData: keepPreviousData,
    refetchInterval: LIVE,
  });
}

export function useAllNodes() {
  return useQuery({
    queryKey: ["nodes", "all"],
    queryFn: async () => {
      // By id, since a node that joins between two pages shifts the rest.
      const nodes = new Map<string, Node>();
      for (let offset = 0, count = 1; offset < count; offset += LONGEST_PAGE) {
        const page = await listNodes({ limit: LONGEST_PAGE, offset });
        for (const node of page.items) nodes.set(node.id, node);
        count = page.count;
      }
      return [...nodes.values()];
    },
    refetchInterval: ({ state }) =>
      ((state.data ?? []).flatMap((node) => node.devices).length > MANY_GPUS ? 3 : 1) * LIVE,
  });
}

/** The home and shared folders that are on its own disk, and nowhere else. */
export function useNodeFolders(node_id: string, enabled = true) {
  const { data } = useQuery({
    queryKey: ["node-folders", node_id],
    queryFn: () => unwrap(api.GET("/api/v1/nodes/{node_id}/folders", { params: { path: { node_id } } })),
    enabled,
  });
  return data && data.homes + data.shared > 0 ? data : null;
}

export function useRemoveNode(node_id: string) {
  return useMutation({
    mutationFn: (abandon_files: boolean) =>
      unwrap(api.DELETE("/api/v1/nodes/{node_id}", { params: { path: { node_id }, query: { abandon_files } } })),
    meta: { invalidates: ALLOCATION },
  });
}

export function useMaintenance(node_id: string) {
  return useMutation({
    mutationFn: (action: "cordon" | "drain" | "uncordon") =>
      unwrap(api.POST(`/api/v1/nodes/{node_id}/${action}`, { params: { path: { node_id } } })),
    meta: { invalidates: ALLOCATION },
  });
}
