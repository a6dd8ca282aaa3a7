import { useCallback } from "react";

import { useScheme } from "@/components/chart/palettes";
import { COLOURS } from "@/lib/colours";

export interface Look {
  colour: string;
  dashed: boolean;
}

/** How the line at each place in a choice of runs is drawn. When the colours run out, they return in dashes. */
export function useLooks(): (place: number) => Look {
  const colours = COLOURS[useScheme()];
  return useCallback(
    (place) => ({ colour: colours[place % colours.length]!, dashed: Math.floor(place / colours.length) % 2 === 1 }),
    [colours],
  );
}
