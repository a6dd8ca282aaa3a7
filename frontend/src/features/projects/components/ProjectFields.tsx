import { Radio, Stack, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { TeamSelect } from "@/features/teams/components/TeamSelect";

export interface Settings {
  name: string;
  team_id: string | null;
  visibility: Schemas["Visibility"];
}

interface Props {
  /** The project that is being changed, if it exists. */
  project?: Schemas["ProjectOut"];
  value: Settings;
  onChange: (changes: Partial<Settings>) => void;
}

export function ProjectFields({ project, value, onChange }: Props) {
  const { t } = useTranslation();
  return (
    <>
      {!project?.personal && (
        <TextInput
          data-autofocus
          maxLength={100}
          label={t("common.name")}
          value={value.name}
          onChange={({ target }) => onChange({ name: target.value })}
        />
      )}
      <TeamSelect
        least="member"
        description={t(project ? "projects.moveText" : "projects.teamText")}
        current={project && { value: project.team_id, label: project.team_name }}
        value={value.team_id}
        onChange={(team_id) => onChange({ team_id })}
      />
      {!project?.personal && (
        <Radio.Group
          label={t("projects.visibility")}
          value={value.visibility}
          onChange={(visibility) => onChange({ visibility })}
        >
          <Stack gap="xs" mt={6}>
            {(["private", "team"] as const).map((choice) => (
              <Radio
                key={choice}
                value={choice}
                label={t(`projects.open.${choice}`)}
                description={t(`projects.open.${choice}Text`)}
              />
            ))}
          </Stack>
        </Radio.Group>
      )}
    </>
  );
}
