import { useTranslation } from "react-i18next";

import type { Arguments, Parameter } from "@/features/parameters/parameters";

import { ValueInput } from "./ValueInput";

interface Props {
  parameters: Parameter[];
  values: Arguments;
  onChange: (values: Arguments) => void;
}

/** A field for each parameter. One that is left empty keeps its default. */
export function ArgumentFields({ parameters, values, onChange }: Props) {
  const { t } = useTranslation();
  const given = new Map(Object.entries(values));

  function set(name: string, value: string) {
    const others = [...given].filter(([other]) => other !== name);
    onChange(Object.fromEntries(value === "" ? others : [...others, [name, value]]));
  }

  return parameters.map(({ name, type, default: usual, description }) => {
    const hint = usual === "" ? "" : t("parameters.byDefault", { value: String(usual) });
    return (
      <ValueInput
        key={name}
        type={type}
        label={name}
        // A date field shows no placeholder.
        description={[description, type === "date" && hint].filter(Boolean).join(" · ")}
        placeholder={hint}
        value={given.get(name) ?? ""}
        onChange={(value) => set(name, value)}
      />
    );
  });
}
