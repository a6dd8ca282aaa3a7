import { ActionIcon, Menu } from "@mantine/core";
import { IconCalendarRepeat, IconCopy, IconDots, IconHistory, IconList, IconVariable } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { ForMembers } from "@/components/ForMembers";
import { ParametersDialog } from "@/features/parameters/components/ParametersDialog";
import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";
import { useProjectPaths } from "@/lib/route";

import { HistoryDialog } from "./HistoryDialog";
import { NewPipelineDialog } from "./NewPipelineDialog";

/** What is done to a pipeline as a whole, now and then. */
export function PipelineMenu({ draft }: { draft: PipelineDraft }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [dialog, open] = useState<"history" | "copy" | "parameters">();
  const close = () => open(undefined);
  return (
    <>
      <Menu position="bottom-end" shadow="md" width={220}>
        <Menu.Target>
          <ActionIcon variant="default" size="input-sm" aria-label={t("files.menu")} title={t("files.menu")}>
            <IconDots size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<IconHistory size={16} />} onClick={() => open("history")}>
            {t("history.title")}
          </Menu.Item>
          <ForMembers>
            <Menu.Item leftSection={<IconVariable size={16} />} onClick={() => open("parameters")}>
              {t("parameters.title")}
            </Menu.Item>
            <Menu.Item leftSection={<IconCopy size={16} />} onClick={() => open("copy")}>
              {t("files.duplicate")}
            </Menu.Item>
          </ForMembers>
          <Menu.Divider />
          <Menu.Item leftSection={<IconList size={16} />} component={Link} to={to.runsOf(draft.id)}>
            {t("pipelines.runs")}
          </Menu.Item>
          <Menu.Item leftSection={<IconCalendarRepeat size={16} />} component={Link} to={to.schedulesOf(draft.id)}>
            {t("nav.schedules")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {dialog === "history" && <HistoryDialog draft={draft} onClose={close} />}
      {dialog === "copy" && <NewPipelineDialog title={t("files.duplicate")} copyOf={draft.document} onClose={close} />}
      {dialog === "parameters" && (
        <ParametersDialog
          parameters={draft.document.graph.parameters ?? []}
          onSave={(parameters) => draft.edit((now) => ({ ...now, graph: { ...now.graph, parameters } }))}
          onClose={close}
        />
      )}
    </>
  );
}
