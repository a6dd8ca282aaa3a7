import { useInfiniteQuery, useMutation } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

const ONE = "/api/v1/connections/{connection_id}";

export function useEntries(connection_id: string, path: string, search: string) {
  return useInfiniteQuery({
    queryKey: ["entries", connection_id, path, search],
    queryFn: ({ pageParam: after }) =>
      unwrap(api.GET(`${ONE}/entries`, { params: { path: { connection_id }, query: { path, search, after } } })),
    initialPageParam: "",
    getNextPageParam: (page) => page.next || undefined,
    select: ({ pages }) => pages.flatMap((page) => page.entries),
    // Each request opens a connection to somebody's server.
    refetchOnWindowFocus: false,
  });
}

export function useFirstRows(connection_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["SelectionIn"]) =>
      unwrap(api.POST(`${ONE}/preview`, { params: { path: { connection_id } }, body })),
    meta: { inlineError: true },
  });
}

export function useImport(connection_id: string) {
  return useMutation({
    mutationFn: (selection: Schemas["SelectionIn"] & { name: string }) => {
      const body = { ...selection, options: {}, if_changed: false };
      return unwrap(api.POST(`${ONE}/imports`, { params: { path: { connection_id } }, body }));
    },
    meta: { inlineError: true },
  });
}
