import { Anchor, Button, Group, Loader, Text, Title } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconArrowLeft, IconCloudCheck, IconCloudOff, IconEye, IconPencil } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";

import { IconButton } from "@/components/IconButton";
import { NameDialog } from "@/components/NameDialog";
import { workersOf } from "@/features/graph/workers";
import { OpenInNotebook } from "@/features/notebooks/components/OpenInNotebook";
import { settableIn } from "@/features/parameters/parameters";
import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";
import { RunButton } from "@/features/runs/components/RunButton";
import { useCanEdit } from "@/lib/project";
import { useProjectPaths } from "@/lib/route";

import { ExportButton } from "./ExportButton";
import { PipelineMenu } from "./PipelineMenu";
import { ScheduleButton } from "./ScheduleButton";
import { SweepButton } from "./SweepButton";
import { UndoButtons } from "./UndoButtons";

interface Props {
  draft: PipelineDraft;
  /** Stores the draft, or throws why it cannot. */
  save: () => Promise<void>;
  /** The title of the node whose layers are open. */
  inside?: string;
}

const STATUS_ICONS = {
  saved: <IconCloudCheck size={16} />,
  saving: <Loader size={12} color="gray" mx={2} />,
  failed: <IconCloudOff size={16} />,
  conflict: <IconCloudOff size={16} />,
};

export function Toolbar({ draft, save, inside }: Props) {
  const { id, document, status, edit } = draft;
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const [renaming, rename] = useDisclosure();
  const editable = useCanEdit();
  const slash = <Text c="dimmed">/</Text>;
  return (
    <Group
      component="header"
      h={54}
      px="md"
      gap={8}
      flex="none"
      wrap="nowrap"
      bg="var(--mantine-color-body)"
      style={{ borderBottom: "1px solid var(--line)" }}
    >
      <Anchor component={Link} to={to.pipelines} c="dimmed" flex="none">
        {t("nav.pipelines")}
      </Anchor>
      {slash}
      {inside && (
        <>
          <Anchor component={Link} to={to.pipeline(id)} c="dimmed" truncate>
            {document.name}
          </Anchor>
          {slash}
        </>
      )}
      <Title order={1} fz={15} lineClamp={1}>
        {inside ?? document.name}
      </Title>
      {!inside && editable && <IconButton icon={IconPencil} label={t("editor.rename")} onClick={rename.open} />}
      <Group
        role="status"
        ml="auto"
        mr={8}
        gap={5}
        flex="none"
        fz="xs"
        c={status === "saved" || status === "saving" ? "dimmed" : "red"}
      >
        {editable ? STATUS_ICONS[status] : <IconEye size={16} />}
        {editable ? t(`editor.status.${status}`) : t("projects.readOnly")}
      </Group>
      {editable && <UndoButtons draft={draft} />}
      {inside && (
        <Button
          component={Link}
          to={to.pipeline(id)}
          variant="default"
          flex="none"
          leftSection={<IconArrowLeft size={16} />}
        >
          {t("editor.back")}
        </Button>
      )}
      <PipelineMenu draft={draft} />
      {!inside && <OpenInNotebook source={{ kind: "pipeline", id }} save={save} iconOnly />}
      {!inside && <ExportButton draft={draft} save={save} />}
      {!inside && editable && <ScheduleButton pipelineId={id} save={save} />}
      {!inside && editable && <SweepButton pipelineId={id} save={save} />}
      <RunButton
        pipelineId={id}
        parameters={settableIn(document.graph)}
        workers={workersOf(document.graph)}
        save={save}
        onStarted={() => inside && void navigate(to.pipeline(id))}
      />
      {renaming && (
        <NameDialog
          title={t("editor.rename")}
          initial={document.name}
          submit={t("editor.rename")}
          request={{ isPending: false, error: null }}
          onClose={rename.close}
          onSubmit={(name) => {
            edit((now) => ({ ...now, name }));
            rename.close();
          }}
        />
      )}
    </Group>
  );
}
