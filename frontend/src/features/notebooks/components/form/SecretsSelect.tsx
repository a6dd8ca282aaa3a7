import { MultiSelect } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { secretText } from "@/features/notebooks/draft";
import { useSecrets } from "@/features/secrets/api/secrets";
import { useProjectId } from "@/lib/route";

interface Props {
  /** For each variable, the name of its secret. */
  value: Record<string, string>;
  onChange: (value: Record<string, string>) => void;
}

/** A secret that is picked here goes into a variable of its own name. Others, set through the API, stay as they are. */
export function SecretsSelect({ value, onChange }: Props) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const secrets = useSecrets(useProjectId(), { search, limit: 200 });
  const offered = new Map([
    ...(secrets.data?.items ?? []).map(({ name }) => [name, name] as const),
    ...Object.entries(value),
  ]);
  return (
    <MultiSelect
      label={t("secrets.title")}
      placeholder={Object.keys(value).length ? "" : t("common.none")}
      searchable
      nothingFoundMessage={t(typed ? "list.noMatch" : "notebooks.form.noSecrets")}
      error={secrets.error?.message}
      data={[...offered].map((pair) => ({ value: pair[0], label: secretText(pair) }))}
      value={Object.keys(value)}
      onSearchChange={setTyped}
      onChange={(variables) => onChange(Object.fromEntries(variables.map((each) => [each, offered.get(each) ?? each])))}
    />
  );
}
