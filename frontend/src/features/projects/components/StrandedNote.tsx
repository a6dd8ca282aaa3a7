import { Alert } from "@mantine/core";
import { IconEye } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { useProject } from "@/features/projects/api/projects";
import { useProjectId } from "@/lib/route";

/** Tells an owner why their own project has no controls. */
export function StrandedNote() {
  const { t } = useTranslation();
  const project = useProject(useProjectId()).data;
  if (project?.role !== "viewer" || !project.can_manage) return null;
  return (
    <Alert role="note" color="yellow" icon={<IconEye />}>
      {t("members.stranded", { name: project.team_name })}
    </Alert>
  );
}
