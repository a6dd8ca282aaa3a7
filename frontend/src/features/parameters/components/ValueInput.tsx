import { Select, TextInput } from "@mantine/core";

import type { Parameter } from "@/features/parameters/parameters";

interface Props {
  type: Parameter["type"];
  value: Parameter["default"];
  onChange: (value: string) => void;
  label?: string;
  "aria-label"?: string;
  description?: string;
  placeholder?: string;
  error?: string | false;
}

const INPUTS = {
  text: {},
  integer: { type: "number", step: 1 },
  number: { type: "number", step: "any" },
  date: { type: "date" },
};

/** A field for one type of parameter. Values stay text, in which a long whole number keeps every digit. */
export function ValueInput({ type, value, onChange, ...field }: Props) {
  const text = String(value);
  if (type === "boolean") {
    return (
      <Select {...field} data={["true", "false"]} value={text || null} onChange={(next) => onChange(next ?? "")} />
    );
  }
  return (
    <TextInput
      {...field}
      {...INPUTS[type]}
      autoComplete="off"
      value={text}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}
