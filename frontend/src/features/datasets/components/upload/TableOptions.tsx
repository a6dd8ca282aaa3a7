import { Autocomplete, Button, NumberInput, Select, SimpleGrid, Stack, TagsInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";

export type ReadOptions = Partial<Schemas["ReadOptions"]>;

interface Props {
  /** Missing while the file cannot be read. */
  preview: Schemas["Preview"] | null | undefined;
  options: ReadOptions;
  onChange: (options: ReadOptions) => void;
}

const ENCODINGS = {
  "utf-8": "UTF-8",
  "utf-16": "UTF-16",
  cp1252: "Windows-1252",
  cp1250: "Windows-1250",
  cp1251: "Windows-1251",
  gb18030: "GB18030 (GBK)",
  cp950: "Big5",
  cp932: "Shift-JIS",
  cp949: "EUC-KR",
} as Record<string, string>;
const SEPARATORS = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "spaces" } as const;

/** An empty field is detected, and shows what was found. */
export function TableOptions({ preview, options, onChange }: Props) {
  const { t } = useTranslation();
  const found = preview?.options;
  const text = !preview || preview.format === "csv";
  const cells = !preview || !["parquet", "json", "jsonl"].includes(preview.format);
  const separators: Record<string, string> = Object.fromEntries(
    Object.entries(SEPARATORS).map(([character, name]) => [character, t(`reading.separators.${name}`)]),
  );
  const detected = (value?: string | number | null) =>
    value == null ? t("reading.automatic") : t("reading.detected", { value });

  // The columns may be others afterwards, and a choice for one that is gone would be refused.
  function relayout(changes: ReadOptions) {
    const merged = Object.entries({ ...options, types: undefined, notations: undefined, ...changes });
    onChange(Object.fromEntries(merged.filter(([, value]) => value != null)));
  }

  return (
    <Stack gap="xs" align="flex-start">
      <SimpleGrid cols={4} w="100%">
        {preview && preview.sheets.length > 1 && (
          <Select
            label={t("reading.sheet")}
            allowDeselect={false}
            data={preview.sheets}
            value={options.sheet ?? found?.sheet}
            onChange={(sheet) => relayout({ sheet, header_row: null })}
          />
        )}
        {(text || found?.encoding) && (
          <Named
            label={t("reading.encoding")}
            names={ENCODINGS}
            placeholder={detected(found?.encoding && (ENCODINGS[found.encoding] ?? found.encoding))}
            value={options.encoding}
            onChange={(encoding) => relayout({ encoding })}
          />
        )}
        {text && (
          <Named
            label={t("reading.separator")}
            names={separators}
            placeholder={detected(found?.separator && (separators[found.separator] ?? found.separator))}
            value={options.separator}
            onChange={(separator) => relayout({ separator })}
          />
        )}
        {cells && (
          <NumberInput
            label={t("reading.headerRow")}
            placeholder={detected(found?.header_row === 0 ? t("reading.noHeader") : found?.header_row)}
            min={0}
            max={10_000}
            allowDecimal={false}
            allowNegative={false}
            value={options.header_row ?? ""}
            onChange={(row) => relayout({ header_row: typeof row === "number" ? row : null })}
          />
        )}
        <TagsInput
          label={t("reading.missing")}
          placeholder={options.missing ? undefined : t("reading.usualMarkers")}
          splitChars={[]}
          value={options.missing ?? []}
          onChange={(missing) => onChange({ ...options, missing: missing.length ? missing : undefined })}
        />
      </SimpleGrid>
      {Object.values(options).some((value) => value != null) && (
        <Button variant="subtle" size="compact-xs" onClick={() => onChange({})}>
          {t("reading.reset")}
        </Button>
      )}
    </Stack>
  );
}

interface NamedProps {
  label: string;
  placeholder: string;
  /** The usual values, each with its name. Any other may be typed. */
  names: Record<string, string>;
  value: string | null | undefined;
  onChange: (value: string | null) => void;
}

function Named({ names, value, onChange, ...field }: NamedProps) {
  const [typed, setTyped] = useState<string | null>(null);

  function commit(text: string | null) {
    setTyped(null);
    if (text === null) return;
    const next = Object.keys(names).find((key) => names[key] === text) ?? (text || null);
    if (next !== (value ?? null)) onChange(next);
  }

  return (
    <Autocomplete
      {...field}
      data={Object.values(names)}
      filter={({ options }) => options}
      value={typed ?? (value ? (names[value] ?? value) : "")}
      onChange={(text) => (text === "" || Object.values(names).includes(text) ? commit(text) : setTyped(text))}
      onBlur={() => commit(typed)}
      onKeyDown={({ key }) => key === "Enter" && commit(typed)}
    />
  );
}
