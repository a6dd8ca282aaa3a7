import { useComputedColorScheme } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";

import { api, unwrap } from "@/api/client";

import { COLOURS } from "./colours";

const UNKNOWN = { light: "#9aa2b4", dark: "#6b7388" };

/** The teams that the user can see, each with its colour's number. */
export function useTeamLegend() {
  return useQuery({
    queryKey: ["teams", "legend"],
    queryFn: async () => (await unwrap(api.GET("/api/v1/usage/legend"))).items,
    staleTime: 10_000,
  });
}

/** Gives a team's colour, which is the same on every page and for every user. Other people's teams are grey. */
export function useTeamColour(): (teamId: string | null | undefined) => string {
  const teams = useTeamLegend().data;
  const scheme = useComputedColorScheme("light", { getInitialValueInEffect: false });
  return useCallback(
    (teamId) => {
      const number = teams?.find((team) => team.id === teamId)?.colour;
      return number === undefined ? UNKNOWN[scheme] : COLOURS[scheme][number % COLOURS[scheme].length]!;
    },
    [teams, scheme],
  );
}
