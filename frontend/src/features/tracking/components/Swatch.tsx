import type { Look } from "@/features/tracking/looks";

import classes from "./tracking.module.css";

export function Swatch({ look }: { look: Look | undefined }) {
  return (
    <i
      className={classes.swatch}
      data-dashed={look?.dashed || undefined}
      style={{ color: look?.colour ?? "transparent" }}
    />
  );
}
