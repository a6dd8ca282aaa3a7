import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { useCanEdit } from "@/lib/project";

import classes from "./flow.module.css";

interface Props {
  palette: ReactNode;
  inspector: ReactNode;
  /** A panel under the canvas. */
  below?: ReactNode;
  children: ReactNode;
}

/** A canvas between its palette and its inspector. React Flow ignores keys, such as Backspace, inside `nokey`. */
export function Workbench({ palette, inspector, below, children }: Props) {
  const { t } = useTranslation();
  const editable = useCanEdit();
  return (
    <div className={classes.workbench} data-read-only={!editable || undefined}>
      {editable && (
        <aside className={classes.side} aria-label={t("canvas.palette")}>
          {palette}
        </aside>
      )}
      <div className={classes.middle}>
        <section aria-label={t("canvas.label")} data-workbench-canvas>
          {children}
        </section>
        {below}
      </div>
      <aside className={`${classes.side} nokey`} aria-label={t("canvas.inspector")}>
        {inspector}
      </aside>
    </div>
  );
}
