import { useComputedColorScheme } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";

import { api, unwrap } from "@/api/client";

// prettier-ignore
const COLOURS = {
  light: ["#5468ea", "#12a37f", "#e8801a", "#a855d6", "#1c9fd6", "#dd4f88", "#7aa617", "#a4703c", "#5a7d9a", "#c2a100"],
  dark: ["#7c8df5", "#34c79f", "#f5a04a", "#c182e8", "#4fbdeb", "#ee7fac", "#a0cc3d", "#c99763", "#86a6c0", "#e0c23a"],
};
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
