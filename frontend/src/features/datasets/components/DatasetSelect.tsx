import { Select, type SelectProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { useDataset, useDatasets } from "@/features/datasets/api/datasets";
import { useProjectId } from "@/lib/route";

interface Props extends Pick<SelectProps, "label" | "description" | "error" | "size" | "flex" | "aria-label"> {
  kind?: "table";
  value: string | null;
  onChange: (id: string | null) => void;
}

/** Picks one of the project's datasets. Typing searches on the server, so there may be any number of them. */
export function DatasetSelect({ kind, value, error, onChange, ...field }: Props) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState("");
  const chosen = useDataset(value).data;
  const [search] = useDebouncedValue(typed === chosen?.name ? "" : typed, 200);
  const found = useDatasets(useProjectId(), { search, limit: 50, kind });
  const names = new Map([...(found.data?.items ?? []), ...(chosen ? [chosen] : [])].map(({ id, name }) => [id, name]));
  return (
    <Select
      {...field}
      searchable
      allowDeselect={false}
      error={error ?? found.error?.message}
      placeholder={t("datasets.choose")}
      nothingFoundMessage={t(found.isFetching ? "common.loading" : typed ? "list.noMatch" : "datasets.empty")}
      data={[...names].map(([id, name]) => ({ value: id, label: name }))}
      value={value}
      onSearchChange={setTyped}
      onChange={(id) => onChange(id)}
    />
  );
}
