import { Menu } from "@mantine/core";
import { IconDots, IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DialogButton } from "@/components/DialogButton";
import { IconButton } from "@/components/IconButton";
import { NameDialog } from "@/components/NameDialog";
import { useNameClass, useRemoveClass } from "@/features/images/api/drafts";

type Class = Schemas["ClassOut"];

function ClassDialog({ draftId, one, onClose }: { draftId: string; one?: Class; onClose: () => void }) {
  const { t } = useTranslation();
  const request = useNameClass(draftId, one?.id);
  return (
    <NameDialog
      title={t(one ? "images.renameClass" : "images.addClass")}
      submit={t(one ? "images.rename" : "common.add")}
      initial={one?.name}
      request={request}
      onSubmit={(name) => request.mutate(name, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}

export function AddClass({ draftId }: { draftId: string }) {
  const { t } = useTranslation();
  return (
    <DialogButton
      mt={6}
      size="xs"
      variant="subtle"
      leftSection={<IconPlus size={14} />}
      dialog={(close) => <ClassDialog draftId={draftId} onClose={close} />}
    >
      {t("images.addClass")}
    </DialogButton>
  );
}

export function ClassMenu({ draftId, one }: { draftId: string; one: Class }) {
  const { t } = useTranslation();
  const [renaming, setRenaming] = useState(false);
  const remove = useRemoveClass(draftId);
  return (
    <>
      <Menu position="bottom-end">
        <Menu.Target>
          <IconButton icon={IconDots} size={22} label={t("images.editClass", { name: one.name })} />
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item onClick={() => setRenaming(true)}>{t("images.rename")}</Menu.Item>
          <Menu.Item color="red" disabled={one.count > 0} onClick={() => remove.mutate(one.id)}>
            {t(one.count > 0 ? "images.removeWhenEmpty" : "images.remove")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {renaming && <ClassDialog draftId={draftId} one={one} onClose={() => setRenaming(false)} />}
    </>
  );
}
