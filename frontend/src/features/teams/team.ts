import { useOutletContext } from "react-router";

import type { Schemas } from "@/api/client";

export type Team = Schemas["TeamOut"];
export type Role = Schemas["Role"];

export const ROLES = ["viewer", "member", "admin"] as const;

/** The team of the page whose tab this is. */
export function useOpenTeam(): Team {
  return useOutletContext<Team>();
}
