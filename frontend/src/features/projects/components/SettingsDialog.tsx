import { useSetState } from "@mantine/hooks";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { FormDialog } from "@/components/FormDialog";
import { useUpdateProject } from "@/features/projects/api/projects";

import { ProjectFields, type Settings } from "./ProjectFields";

export function SettingsDialog({ project, onClose }: { project: Schemas["ProjectOut"]; onClose: () => void }) {
  const { t } = useTranslation();
  const { name, team_id, visibility } = project;
  const [settings, change] = useSetState<Settings>({ name, team_id, visibility });
  const update = useUpdateProject(project.id, true);
  return (
    <FormDialog
      title={t("projects.settings")}
      submit={t("account.save")}
      request={update}
      incomplete={!settings.name.trim()}
      onClose={onClose}
      onSubmit={() => update.mutate(settings, { onSuccess: onClose })}
    >
      <ProjectFields project={project} value={settings} onChange={change} />
    </FormDialog>
  );
}
