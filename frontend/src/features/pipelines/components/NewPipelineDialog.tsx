import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { NameDialog } from "@/components/NameDialog";
import type { Graph } from "@/features/graph/types";
import { useCreatePipeline } from "@/features/pipelines/api/pipelines";
import { useProjectId, useProjectPaths } from "@/lib/route";

/** The navigation state that tells an editor's guard that the draft is safe in another pipeline. */
export const DRAFT_KEPT = "draft kept";

interface Props {
  /** A draft to keep. Without one, the new pipeline is blank. */
  copyOf?: { name: string; graph: Graph };
  title?: string;
  onClose: () => void;
}

export function NewPipelineDialog({ copyOf, title, onClose }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const create = useCreatePipeline(useProjectId());
  const graph = copyOf?.graph ?? { format: 1, nodes: [], edges: [], notes: [] };
  const open = ({ id }: { id: string }) => void navigate(to.pipeline(id), { state: copyOf && DRAFT_KEPT });
  return (
    <NameDialog
      title={title ?? t(copyOf ? "editor.saveCopy" : "pipelines.blank")}
      initial={copyOf && t("editor.copyName", { name: copyOf.name.slice(0, 90) })}
      submit={t("common.create")}
      request={create}
      onClose={onClose}
      onSubmit={(name) => create.mutate({ name, graph }, { onSuccess: open })}
    />
  );
}
