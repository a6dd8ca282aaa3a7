import { ActionIcon, Button, type ButtonProps, Menu, Text, TextInput } from "@mantine/core";
import { useDisclosure, useInputState } from "@mantine/hooks";
import { IconDots, IconExternalLink, IconPencil, IconPlayerPlay, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { confirm } from "@/components/confirm";
import { FormDialog } from "@/components/FormDialog";
import {
  isOff,
  isOn,
  type Notebook,
  useDeleteNotebook,
  useStartNotebook,
  useStopNotebook,
} from "@/features/notebooks/api/notebooks";
import { useCanStart } from "@/features/notebooks/useCanStart";
import { useEnter } from "@/features/notebooks/useEnter";
import { projectPaths } from "@/lib/paths";

type Props = { notebook: Notebook } & ButtonProps;

/** Leads its owner into JupyterLab: in a new tab if it is on, and otherwise by starting it. */
export function EnterButton({ notebook, brief, path, ...button }: Props & { brief?: boolean; path?: string }) {
  const { t } = useTranslation();
  const start = useStartNotebook();
  const canStart = useCanStart();
  const enter = useEnter();
  const file = path ? { path } : undefined;
  if (!notebook.mine) return null;
  if (isOn(notebook)) {
    return (
      <Button
        {...button}
        component={Link}
        to={projectPaths(notebook.project_id).openNotebook(notebook.id, file)}
        target="_blank"
        rel="noopener"
        rightSection={<IconExternalLink size={15} />}
      >
        {t(path ? "notebooks.openFile" : brief ? "notebooks.open" : "notebooks.openLab")}
      </Button>
    );
  }
  return (
    <Button
      {...button}
      leftSection={<IconPlayerPlay size={15} />}
      disabled={!canStart || !isOff(notebook)}
      loading={start.isPending}
      // The answer turns this button into the link above, and a callback of `mutate` could be lost with it.
      onClick={() =>
        void start.mutateAsync(notebook.id).then(
          (started) => enter(started, file),
          () => {},
        )
      }
    >
      {t(path ? "notebooks.opening.startAndOpen" : "notebooks.start")}
    </Button>
  );
}

/** It asks first, unless nothing is running yet that could be lost. */
export function StopButton({ notebook, ...button }: Props) {
  const { t } = useTranslation();
  const stop = useStopNotebook(notebook.id);
  const { name, owner, mine, state, activity } = notebook;
  if (!notebook.can_manage || !isOn(notebook)) return null;

  function ask() {
    const texts = [
      !mine && t("notebooks.stopping.others", { owner }),
      activity?.busy && t("notebooks.stopping.busy"),
      t("notebooks.stopping.text"),
    ];
    confirm({
      title: t("resources.stopQuestion", { name }),
      text: texts.filter(Boolean).join(" "),
      action: t("notebooks.stop"),
      onConfirm: () => stop.mutate(),
    });
  }

  return (
    <Button
      variant="default"
      {...button}
      loading={stop.isPending}
      onClick={() => (mine && state !== "running" ? stop.mutate() : ask())}
    >
      {t("notebooks.stop")}
    </Button>
  );
}

interface MenuProps {
  notebook: Notebook;
  inRow?: boolean;
  onDeleted?: () => void;
  /** More items. */
  children?: ReactNode;
}

export function NotebookMenu({ notebook, inRow, onDeleted, children }: MenuProps) {
  const { t } = useTranslation();
  const [deleting, deletion] = useDisclosure();
  const { id, name, project_id, mine, can_manage } = notebook;
  if (!can_manage) return null;
  return (
    <>
      <Menu position="bottom-end" shadow="md">
        <Menu.Target>
          <ActionIcon
            variant={inRow ? "subtle" : "default"}
            color="gray"
            size={inRow ? 26 : 36}
            aria-label={t("notebooks.actionsFor", { name })}
          >
            <IconDots size={17} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {mine && (
            <Menu.Item
              component={Link}
              to={projectPaths(project_id).editNotebook(id)}
              leftSection={<IconPencil size={15} />}
            >
              {t("notebooks.edit")}
            </Menu.Item>
          )}
          {children}
          <Menu.Item
            color="red"
            leftSection={<IconTrash size={15} />}
            disabled={!isOff(notebook)}
            onClick={deletion.open}
          >
            {t(isOff(notebook) ? "common.delete" : "notebooks.deleting.first")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {deleting && <DeleteDialog notebook={notebook} onDeleted={onDeleted} onClose={deletion.close} />}
    </>
  );
}

/** A home may hold the only copy of months of work, so one click is not enough. */
function DeleteDialog({ notebook, onDeleted, onClose }: MenuProps & { onClose: () => void }) {
  const { t } = useTranslation();
  const remove = useDeleteNotebook(notebook.id);
  const [typed, setTyped] = useInputState("");
  const { name, owner } = notebook;
  return (
    <FormDialog
      title={t("common.deleteQuestion", { name })}
      submit={t("common.delete")}
      danger
      request={remove}
      incomplete={typed.trim() !== name}
      onSubmit={() => remove.mutate(undefined, { onSuccess: onDeleted ?? onClose })}
      onClose={onClose}
    >
      <Text>{t(notebook.mine ? "notebooks.deleting.text" : "notebooks.deleting.others", { owner })}</Text>
      <TextInput
        data-autofocus
        autoComplete="off"
        label={t("notebooks.deleting.typeName")}
        placeholder={name}
        value={typed}
        onChange={setTyped}
      />
    </FormDialog>
  );
}
