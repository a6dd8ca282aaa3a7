import { Text } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FormDialog } from "@/components/FormDialog";
import { useCreateProject } from "@/features/projects/api/projects";
import { useTeams } from "@/features/teams/api/teams";
import { projectPaths } from "@/lib/paths";

import { ProjectFields, type Settings } from "./ProjectFields";

export function NewProjectDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const create = useCreateProject();
  const [chosen, choose] = useSetState<Settings>({ name: "", team_id: null, visibility: "private" });
  const teams = useTeams({ role: "member", limit: 200 }).data?.items ?? [];
  const likely = teams.find((team) => team.role && !team.is_default) ?? teams.find((team) => team.role) ?? teams[0];
  const settings = { ...chosen, team_id: chosen.team_id ?? likely?.id ?? null };

  function open({ id }: { id: string }) {
    onClose();
    void navigate(projectPaths(id).home);
  }

  return (
    <FormDialog
      title={t("projects.new")}
      submit={t("common.create")}
      request={create}
      incomplete={!settings.name.trim()}
      onClose={onClose}
      onSubmit={() => create.mutate(settings, { onSuccess: open })}
    >
      <Text c="dimmed">{t("projects.newText")}</Text>
      <ProjectFields value={settings} onChange={choose} />
    </FormDialog>
  );
}
