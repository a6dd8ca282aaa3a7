import type { ReactNode } from "react";

import { useCanEdit } from "@/lib/project";

/** Holds controls that a project's viewers cannot use, and so should not see. */
export function ForMembers({ children }: { children: ReactNode }) {
  return useCanEdit() ? children : null;
}
