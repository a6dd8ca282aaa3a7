import { Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { UNKNOWN } from "@/features/catalogue/columns";
import { applies, valueOf } from "@/features/catalogue/params";
import type { Params, ParamSpec, Problem, Upstream } from "@/features/catalogue/types";

import type { FieldProps } from "./fields/field";
import classes from "./fields/fields.module.css";
import { RecordsField } from "./fields/RecordsField";
import { ParamField } from "./ParamField";

interface Props {
  specs: ParamSpec[];
  params: Params;
  problems?: Problem[];
  warnings?: Problem[];
  upstream?: Upstream;
  /** An architecture has an editor of its own, which the caller links to. */
  architecture?: (value: unknown) => ReactNode;
  /** One record among many, with no room for descriptions. */
  compact?: boolean;
  onChange: (name: string, value: unknown) => void;
}

/** A form generated from a component's or a layer's declared parameters. */
export function ParamForm(props: Props) {
  const { specs, params, problems = [], warnings = [], upstream = UNKNOWN, architecture, compact, onChange } = props;
  const { t } = useTranslation();
  const about = (spec: ParamSpec, found: Problem[]) => found.filter((one) => one.param === spec.name);
  const marked = (spec: ParamSpec) => about(spec, problems).length + about(spec, warnings).length > 0;

  function input(spec: ParamSpec) {
    const value = valueOf(params, spec);
    if (spec.kind === "architecture") return architecture?.(value);
    const description = compact ? undefined : spec.description;
    const field: FieldProps = {
      spec,
      value,
      upstream,
      frame: { label: spec.title, description, error: about(spec, problems)[0]?.message, size: compact ? "xs" : "sm" },
      onChange: (next) => onChange(spec.name, next),
    };
    if (spec.kind !== "records") return <ParamField {...field} />;
    return (
      <RecordsField
        {...field}
        form={(record, change) => (
          <ParamForm compact specs={spec.fields ?? []} params={record} upstream={upstream} onChange={change} />
        )}
      />
    );
  }

  const row = (spec: ParamSpec) => (
    <div key={spec.name} data-param={spec.name} title={compact ? spec.description : undefined}>
      {input(spec)}
      {about(spec, warnings).map(({ message }) => (
        <Text key={message} size="xs" mt={5} c="var(--mantine-color-orange-light-color)">
          {message}
        </Text>
      ))}
    </div>
  );

  // A field that is at fault is shown even where it does not apply, or it could not be mended.
  const shown = specs.filter((spec) => applies(spec, specs, params) || marked(spec));
  const folded = shown.filter((spec) => spec.advanced);
  const changed = folded.filter((spec) => JSON.stringify(valueOf(params, spec)) !== JSON.stringify(spec.default));
  const gap = compact ? 6 : "sm";
  if (shown.length === 0) return null;
  return (
    <Stack gap={gap}>
      {shown.filter((spec) => !spec.advanced).map(row)}
      {folded.length > 0 && (
        // It opens to show a fault, and only the user closes it.
        <details className={classes.fold} ref={(fold) => void (fold && folded.some(marked) && (fold.open = true))}>
          <summary>
            {changed.length ? t("fields.advancedChanged", { number: changed.length }) : t("fields.advanced")}
          </summary>
          <Stack gap={gap}>{folded.map(row)}</Stack>
        </details>
      )}
    </Stack>
  );
}
