import { ActionIcon, Menu } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconDots, IconPencil, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { confirm } from "@/components/confirm";
import { ForMembers } from "@/components/ForMembers";
import { NameDialog } from "@/components/NameDialog";

interface Props {
  name: string;
  renaming: { isPending: boolean; error: Error | null; reset: () => void };
  onRename: (name: string, done: () => void) => void;
  /** More items of the menu. */
  children: ReactNode;
  onDelete: () => void;
}

/** Renames a run or an experiment, or moves it to the trash. */
export function ManageMenu({ name, renaming, onRename, onDelete, children }: Props) {
  const { t } = useTranslation();
  const [opened, { open, close }] = useDisclosure(false, { onOpen: renaming.reset });
  const question = {
    title: t("common.deleteQuestion", { name }),
    text: t("tracking.trashText"),
    action: t("common.delete"),
  };
  return (
    <ForMembers>
      <Menu position="bottom-end" shadow="md">
        <Menu.Target>
          <ActionIcon variant="default" size={36} aria-label={t("common.actions")}>
            <IconDots size={17} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<IconPencil size={15} />} onClick={open}>
            {t("tracking.rename")}
          </Menu.Item>
          {children}
          <Menu.Item
            color="red"
            leftSection={<IconTrash size={15} />}
            onClick={() => confirm({ ...question, onConfirm: onDelete })}
          >
            {t("common.delete")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {opened && (
        <NameDialog
          title={t("tracking.rename")}
          submit={t("tracking.rename")}
          initial={name}
          request={renaming}
          onSubmit={(next) => onRename(next, close)}
          onClose={close}
        />
      )}
    </ForMembers>
  );
}
