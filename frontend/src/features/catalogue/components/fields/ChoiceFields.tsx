import { MultiSelect, Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { blank, storedList } from "@/features/catalogue/params";
import type { ParamSpec } from "@/features/catalogue/types";
import { useServerText } from "@/i18n/useServerText";
import { plainText } from "@/lib/format";

import type { FieldProps } from "./field";

/** A stored value that is no choice stays listed, so that the user sees what the error is about. */
function useOptions(spec: ParamSpec, chosen: string[]) {
  const text = useServerText();
  const names = new Set([...(spec.choices ?? []), ...chosen]);
  return [...names].map((name) => ({ value: name, label: text(`choices.${name}`, name.replaceAll("_", " ")) }));
}

export function ChoiceField({ spec, value, frame, onChange }: FieldProps) {
  const chosen = plainText(value) || null;
  return (
    <Select
      {...frame}
      data={useOptions(spec, chosen ? [chosen] : [])}
      value={chosen}
      allowDeselect={spec.nullable}
      onChange={(choice) => onChange(choice ?? blank(spec))}
    />
  );
}

export function ChoicesField({ spec, value, frame, onChange }: FieldProps) {
  const { t } = useTranslation();
  const chosen = Array.isArray(value) ? value.map(plainText) : [];
  return (
    <MultiSelect
      {...frame}
      placeholder={chosen.length ? undefined : t("fields.choose")}
      data={useOptions(spec, chosen)}
      value={chosen}
      onChange={(next) => onChange(storedList(next, spec))}
    />
  );
}
