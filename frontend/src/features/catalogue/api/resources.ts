import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import { hasStatus } from "@/api/errors";

export type ResourceKind = "dataset" | "connection" | "model";

/** `value` is what a parameter stores: a dataset's or a connection's id, and a model's name. */
export interface Resource {
  value: string;
  label: string;
}

const byId = ({ id, name }: { id: string; name: string }): Resource => ({ value: id, label: name });

async function search(kind: ResourceKind, project_id: string, search: string): Promise<Resource[]> {
  const params = { path: { project_id }, query: { search, limit: 50 } };
  if (kind === "model") {
    const { items } = await unwrap(api.GET("/api/v1/projects/{project_id}/models", { params }));
    return items.map(({ name }) => ({ value: name, label: name }));
  }
  const { items } = await (kind === "dataset"
    ? unwrap(api.GET("/api/v1/projects/{project_id}/datasets", { params }))
    : unwrap(api.GET("/api/v1/projects/{project_id}/connections", { params })));
  return items.map(byId);
}

export function useResources(kind: ResourceKind, project: string, text: string) {
  return useQuery({
    queryKey: [`${kind}s`, project, "to pick", text],
    queryFn: () => search(kind, project, text),
    placeholderData: keepPreviousData,
  });
}

/** The name of the dataset or connection with this id, or null if this project has none. */
export function useResourceName(kind: ResourceKind, project: string, id: string | null, wanted: boolean) {
  async function find(id: string) {
    try {
      const found = await (kind === "dataset"
        ? unwrap(api.GET("/api/v1/datasets/{dataset_id}", { params: { path: { dataset_id: id } } }))
        : unwrap(api.GET("/api/v1/connections/{connection_id}", { params: { path: { connection_id: id } } })));
      return found.project_id === project ? found.name : null;
    } catch (error) {
      if (hasStatus(error, 404)) return null;
      throw error;
    }
  }
  return useQuery({
    queryKey: [kind, project, "name", id],
    queryFn: () => (kind === "model" || id === null ? id : find(id)),
    enabled: wanted,
  });
}
