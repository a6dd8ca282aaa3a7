import type { Schemas } from "@/api/client";

import { useTeamQuota } from "./api/allowance";
import { presetsFor, roomFor } from "./sizes";

export type Sizing = ReturnType<typeof useSizing>;

/** The sizes that a notebook of the current project can have. Until the quota is known, only the nodes limit them. */
export function useSizing(offer: Schemas["OfferOut"]) {
  const standing = useTeamQuota().data;
  const room = roomFor(offer, standing);
  const presets = presetsFor(room, offer.max_gpus > 0);
  return { offer, standing, room, presets, usual: presets[0]!.size };
}
