import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { NameDialog } from "@/components/NameDialog";
import { useCreateProject } from "@/features/projects/api/projects";
import { projectPaths } from "@/lib/paths";

export function NewProjectDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const create = useCreateProject();

  function open({ id }: { id: string }) {
    onClose();
    void navigate(projectPaths(id).home);
  }

  return (
    <NameDialog
      title={t("projects.new")}
      text={t("projects.newText")}
      submit={t("common.create")}
      request={create}
      onClose={onClose}
      onSubmit={(name) => create.mutate(name, { onSuccess: open })}
    />
  );
}
