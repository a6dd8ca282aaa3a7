import { Select, type SelectProps } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { useTeams } from "@/features/teams/api/teams";
import type { Role } from "@/features/teams/team";

interface Props extends Omit<SelectProps, "data" | "onChange"> {
  /** Only teams in which the user has at least this role are offered. */
  least: Role;
  /** Shown even if it could not be chosen now. */
  current?: { value: string; label: string };
  without?: string;
  onChange: (id: string | null) => void;
}

export function TeamSelect({ least, current, without, onChange, ...select }: Props) {
  const { t } = useTranslation();
  const teams = useTeams({ role: least, limit: 200 });
  const options = (teams.data?.items ?? []).map(({ id, name }) => ({ value: id, label: name }));
  if (current && !options.some(({ value }) => value === current.value)) options.unshift(current);
  return (
    <Select
      searchable
      allowDeselect={false}
      label={t("teams.team")}
      nothingFoundMessage={t("list.noMatch")}
      error={teams.error?.message}
      data={options.filter(({ value }) => value !== without)}
      onChange={(id) => onChange(id)}
      {...select}
    />
  );
}
