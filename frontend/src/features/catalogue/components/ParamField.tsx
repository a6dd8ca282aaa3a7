import { MultiSelect, Select, Switch, TextInput, type TextInputProps } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { blank, readNumber } from "@/features/catalogue/params";
import type { ParamSpec } from "@/features/catalogue/types";
import { DatasetSelect } from "@/features/datasets/components/DatasetSelect";
import { useServerText } from "@/i18n/useServerText";
import { plainText } from "@/lib/format";

interface Props {
  spec: ParamSpec;
  value: unknown;
  columns: string[];
  error?: string;
  onChange: (value: unknown) => void;
}

export function ParamField({ spec, value, columns, error, onChange }: Props) {
  const { t } = useTranslation();
  const text = useServerText();
  const field = { label: spec.title, description: spec.description, error, size: "sm" } as const;
  const chosen = plainText(value) || null;
  const choose = (choice: string | null) => onChange(choice ?? blank(spec));
  // A chosen column stays listed after it leaves the table, so that the user sees what the error is about.
  const columnsWith = (names: string[]) => [...new Set([...columns, ...names])];
  const noColumns = t(columns.length ? "list.noMatch" : "params.noColumns");

  switch (spec.kind) {
    case "boolean":
      return <Switch {...field} checked={value === true} onChange={({ target }) => onChange(target.checked)} />;
    case "choice": {
      const data = (spec.choices ?? []).map((name) => ({ value: name, label: text(`choices.${name}`, name) }));
      return <Select {...field} data={data} value={chosen} allowDeselect={spec.nullable} onChange={choose} />;
    }
    case "dataset":
      return <DatasetSelect {...field} value={chosen} onChange={choose} />;
    case "column":
      return (
        <Select
          {...field}
          searchable
          allowDeselect={spec.nullable}
          placeholder={t("params.chooseColumn")}
          nothingFoundMessage={noColumns}
          data={columnsWith(chosen ? [chosen] : [])}
          value={chosen}
          onChange={choose}
        />
      );
    case "columns": {
      const names = Array.isArray(value) ? value.map(plainText) : [];
      return (
        <MultiSelect
          {...field}
          searchable
          placeholder={names.length ? undefined : t("params.chooseColumns")}
          nothingFoundMessage={noColumns}
          data={columnsWith(names)}
          value={names}
          onChange={(next) => onChange(next.length ? next : blank(spec))}
        />
      );
    }
    case "integer":
    case "number":
      return (
        <Typed
          {...field}
          inputMode="decimal"
          spec={spec}
          stored={value}
          onType={(typed) => onChange(readNumber(typed, spec))}
        />
      );
    default:
      return <Typed {...field} spec={spec} stored={value} onType={(typed) => onChange(typed || blank(spec))} />;
  }
}

interface TypedProps extends TextInputProps {
  spec: ParamSpec;
  stored: unknown;
  onType: (text: string) => void;
}

/** Shows the very keys typed, such as "0." or nothing, until the field is left. */
function Typed({ spec, stored, onType, ...input }: TypedProps) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <TextInput
      {...input}
      autoComplete="off"
      placeholder={spec.nullable ? undefined : plainText(spec.default)}
      value={typed ?? plainText(stored)}
      onBlur={() => setTyped(null)}
      onChange={({ target }) => {
        setTyped(target.value);
        onType(target.value);
      }}
    />
  );
}
