import { Box, Select, type SelectProps, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { useEnvironments } from "@/features/environments/api/environments";
import { useProjectId } from "@/lib/route";

interface Props extends Pick<SelectProps, "label" | "description" | "placeholder" | "disabled"> {
  /** An environment's id or name, or a preset's name. With null, none is chosen. */
  value: string | null;
  onChange: (value: string | null) => void;
}

export function EnvironmentSelect({ value, onChange, ...field }: Props) {
  const { t } = useTranslation();
  const environments = useEnvironments(useProjectId(), { limit: 200 });
  const all = environments.data?.items ?? [];
  const chosen = all.find(({ id }) => id === value) ?? all.find(({ name }) => name === value);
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
      nothingFoundMessage={t(environments.isPending ? "common.loading" : "list.noMatch")}
      error={environments.error?.message}
      data={[group(false), group(true)]}
      value={chosen?.id ?? null}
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
