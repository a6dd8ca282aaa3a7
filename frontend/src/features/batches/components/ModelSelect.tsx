import { Select } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { useModels } from "@/features/models/api/models";
import { useProjectId } from "@/lib/route";

export interface Named {
  id: string;
  name: string;
}

/** Typing searches on the server, so there may be any number of models. */
export function ModelSelect({ value, onChange }: { value: Named | undefined; onChange: (model: Named) => void }) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed === value?.name ? "" : typed, 200);
  const found = useModels(useProjectId(), { search, limit: 50 });
  const names = new Map([...(found.data?.items ?? []), ...(value ? [value] : [])].map(({ id, name }) => [id, name]));
  return (
    <Select
      label={t("batches.model")}
      searchable
      allowDeselect={false}
      error={found.error?.message}
      placeholder={t("batches.chooseModel")}
      nothingFoundMessage={t(found.isFetching ? "common.loading" : typed ? "list.noMatch" : "batches.noModels")}
      data={[...names].map(([id, name]) => ({ value: id, label: name }))}
      value={value?.id ?? null}
      onSearchChange={setTyped}
      onChange={(id, { label }) => id && onChange({ id, name: label })}
    />
  );
}
