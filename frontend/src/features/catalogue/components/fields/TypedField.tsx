import { TextInput } from "@mantine/core";
import { useState } from "react";

import { blank, readNumber } from "@/features/catalogue/params";
import { plainText } from "@/lib/format";

import type { FieldProps } from "./field";

/** Shows the very keys typed, such as "0." or nothing, until the field is left. */
export function TypedField({ spec, value, frame, placeholder, onChange }: FieldProps & { placeholder?: string }) {
  const [typed, setTyped] = useState<string | null>(null);
  const numeric = spec.kind === "integer" || spec.kind === "number";
  return (
    <TextInput
      {...frame}
      autoComplete="off"
      inputMode={numeric ? "decimal" : undefined}
      placeholder={placeholder ?? (spec.nullable ? undefined : plainText(spec.default))}
      value={typed ?? plainText(value)}
      onBlur={() => setTyped(null)}
      onChange={({ target: { value: text } }) => {
        setTyped(text);
        onChange(numeric ? readNumber(text, spec) : text || blank(spec));
      }}
    />
  );
}
