import { useCallback, useMemo } from "react";
import { useSearchParams } from "react-router";

import type { Schemas } from "@/api/client";

import type { Node } from "./api/nodes";

/** The node whose details the address asks for, and a way to open or close them. */
export function useOpenNode(nodes: Node[] | undefined) {
  const [params, setParams] = useSearchParams();
  const open = useCallback(
    (id: string | null) => {
      const next = new URLSearchParams(params);
      if (id) next.set("node", id);
      else next.delete("node");
      setParams(next, { preventScrollReset: true });
    },
    [params, setParams],
  );
  return [nodes?.find(({ id }) => id === params.get("node")), open] as const;
}

/** The ids of the idle workloads, as a set that stays the same object while they do. */
export function useIdleIds(idle: Schemas["IdleOut"] | undefined): ReadonlySet<string> {
  const ids = (idle?.items ?? [])
    .map(({ id }) => id)
    .sort()
    .join(" ");
  return useMemo(() => new Set(ids.split(" ")), [ids]);
}
