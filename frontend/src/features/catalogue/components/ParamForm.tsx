import { Stack } from "@mantine/core";
import type { ReactNode } from "react";

import { valueOf } from "@/features/catalogue/params";
import type { Params, ParamSpec, Problem } from "@/features/catalogue/types";

import { ParamField } from "./ParamField";

interface Props {
  specs: ParamSpec[];
  params: Params;
  problems?: Problem[];
  /** The names of the columns that reach this node. */
  columns?: string[];
  /** An architecture has an editor of its own, which the caller links to. */
  architecture?: (value: unknown) => ReactNode;
  onChange: (name: string, value: unknown) => void;
}

/** A form generated from a component's or a layer's declared parameters. */
export function ParamForm({ specs, params, problems = [], columns = [], architecture, onChange }: Props) {
  if (specs.length === 0) return null;
  return (
    <Stack gap="sm">
      {specs.map((spec) =>
        spec.kind === "architecture" ? (
          <div key={spec.name}>{architecture?.(valueOf(params, spec))}</div>
        ) : (
          <ParamField
            key={spec.name}
            spec={spec}
            value={valueOf(params, spec)}
            columns={columns}
            error={problems.find((problem) => problem.param === spec.name)?.message}
            onChange={(value) => onChange(spec.name, value)}
          />
        ),
      )}
    </Stack>
  );
}
