import { Box, Select, type SelectProps, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { useEnvironment, useEnvironments } from "@/features/environments/api/environments";
import { useProjectId } from "@/lib/route";

interface Props extends Pick<SelectProps, "label" | "description" | "placeholder" | "disabled" | "inputWrapperOrder"> {
  /** An environment's id or name, or a preset's name. With null, none is chosen. */
  value: string | null;
  onChange: (value: string | null) => void;
}

/** Typing searches on the server, so there may be any number of them. */
export function EnvironmentSelect({ value, onChange, ...field }: Props) {
  const { t } = useTranslation();
  const project = useProjectId();
  const [typed, setTyped] = useState("");
  const chosen = useEnvironment(project, value).data;
  const [search] = useDebouncedValue(typed === chosen?.name ? "" : typed, 200);
  const environments = useEnvironments(project, { search, limit: 200 });
  const found = environments.data?.items ?? [];
  const all = chosen && !found.some(({ id }) => id === chosen.id) ? [chosen, ...found] : found;
  const group = (preset: boolean) => ({
    group: t(preset ? "environments.presets" : "environments.own"),
    items: all.filter((each) => each.preset === preset).map(({ id, name }) => ({ value: id, label: name })),
  });
  return (
    <Select
      label={t("environments.one")}
      placeholder={t("environments.nodesPython")}
      {...field}
      searchable
      clearable
      clearButtonProps={{ "aria-label": t("environments.clear") }}
      nothingFoundMessage={t(environments.isFetching ? "common.loading" : "list.noMatch")}
      error={environments.error?.message}
      data={[group(false), group(true)]}
      value={chosen?.id ?? value}
      onSearchChange={setTyped}
      onChange={(id) => onChange(id)}
      renderOption={({ option }) => (
        <Box miw={0}>
          {option.label}
          <Text size="xs" c="dimmed" truncate>
            {all.find(({ id }) => id === option.value)?.requirements.join(", ")}
          </Text>
        </Box>
      )}
    />
  );
}
