import { Fieldset, Stack } from "@mantine/core";
import type { ReactNode } from "react";

import { useCanEdit } from "@/lib/project";

import classes from "./flow.module.css";

/** An inspector's fields, which a project's viewers can read but not change. */
export function Editable({ children }: { children: ReactNode }) {
  return (
    <Fieldset variant="unstyled" disabled={!useCanEdit()} className={classes.fields}>
      <Stack>{children}</Stack>
    </Fieldset>
  );
}
