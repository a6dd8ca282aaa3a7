import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { TeamTag } from "@/components/TeamTag";
import { useParameters } from "@/lib/choice";
import { useTeamLegend } from "@/lib/teamColours";

const ALL = "all";

/** The `?team=` of a page that otherwise covers all of the user's teams. */
export function useTeamFilter(): string | undefined {
  return useParameters()[0].get("team") || undefined;
}

export function TeamFilter() {
  const { t } = useTranslation();
  const [, update] = useParameters();
  const team = useTeamFilter();
  const teams = useTeamLegend().data ?? [];
  if (teams.length < 2 && !team) return null;
  return (
    <Select
      w={180}
      aria-label={t("resources.team")}
      searchable={teams.length > 8}
      allowDeselect={false}
      data={[
        { value: ALL, label: t("resources.allTeams") },
        ...teams.map(({ id, name }) => ({ value: id, label: name })),
      ]}
      renderOption={({ option }) =>
        option.value === ALL ? option.label : <TeamTag id={option.value}>{option.label}</TeamTag>
      }
      value={team ?? ALL}
      onChange={(id) => update({ team: id === ALL ? null : id, page: null })}
    />
  );
}
