import { Select } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { usePipelineChoices } from "@/features/schedules/api/pipelines";
import { useProjectId } from "@/lib/route";

export function PipelineSelect({ onChange }: { onChange: (id: string | null) => void }) {
  const { t } = useTranslation();
  const [chosen, setChosen] = useState<{ value: string; label: string }>();
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed === chosen?.label ? "" : typed, 200);
  const found = usePipelineChoices(useProjectId(), search);
  const names = new Map(found.data?.items.map(({ id, name }) => [id, name]));
  if (chosen) names.set(chosen.value, chosen.label);
  return (
    <Select
      searchable
      allowDeselect={false}
      label={t("schedules.pipeline")}
      placeholder={t("schedules.choosePipeline")}
      nothingFoundMessage={t(found.isFetching ? "common.loading" : typed ? "list.noMatch" : "schedules.noPipelines")}
      error={found.error?.message}
      data={[...names].map(([value, label]) => ({ value, label }))}
      value={chosen?.value ?? null}
      onSearchChange={setTyped}
      onChange={(id, option) => {
        setChosen(option);
        onChange(id);
      }}
    />
  );
}
