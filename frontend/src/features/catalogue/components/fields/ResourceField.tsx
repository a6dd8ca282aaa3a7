import { Select } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { type ResourceKind, useResourceName, useResources } from "@/features/catalogue/api/resources";
import { blank } from "@/features/catalogue/params";
import { plainText } from "@/lib/format";
import { useProjectId } from "@/lib/route";

import type { FieldProps } from "./field";

/** Picks a dataset, a connection or a model. Typing searches on the server, so there may be any number of them. */
export function ResourceField({ spec, value, frame, onChange }: FieldProps) {
  const { t } = useTranslation();
  const kind = spec.kind as ResourceKind;
  const project = useProjectId();
  const chosen = plainText(value) || null;
  const [typed, setTyped] = useState("");

  const first = useResources(kind, project, "");
  const listed = first.data?.find((one) => one.value === chosen)?.label;
  // A field that is marked may name something absent, and asking for that would only fail.
  const asked = useResourceName(kind, project, chosen, first.isSuccess && !listed && !frame.error).data;
  const name = listed ?? asked ?? (kind === "model" ? chosen : null);

  const [search] = useDebouncedValue(typed === name ? "" : typed, 200);
  const found = useResources(kind, project, search);
  const options = new Map(found.data?.map(({ value, label }) => [value, label]));
  if (chosen && name) options.set(chosen, name);
  return (
    <Select
      {...frame}
      searchable
      allowDeselect={spec.nullable}
      error={frame.error ?? found.error?.message}
      placeholder={t(`fields.${kind}.choose`)}
      nothingFoundMessage={t(found.isFetching ? "common.loading" : typed ? "list.noMatch" : `fields.${kind}.none`)}
      data={[...options].map(([value, label]) => ({ value, label }))}
      value={name ? chosen : null}
      onSearchChange={setTyped}
      onChange={(next) => onChange(next ?? blank(spec))}
    />
  );
}
