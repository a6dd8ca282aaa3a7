import type { ReactNode } from "react";

import type { ParamSpec, Upstream } from "@/features/catalogue/types";

/** What every kind of field is given. */
export interface FieldProps {
  spec: ParamSpec;
  value: unknown;
  upstream: Upstream;
  /** The label, description and error, as Mantine's inputs take them. */
  frame: { label: string; description?: ReactNode; error?: string; size: "xs" | "sm" };
  onChange: (value: unknown) => void;
}
