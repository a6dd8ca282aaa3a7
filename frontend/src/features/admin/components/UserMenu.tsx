import { ActionIcon, Checkbox, Menu } from "@mantine/core";
import { useDisclosure, useInputState } from "@mantine/hooks";
import { IconDots } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { FormDialog } from "@/components/FormDialog";
import { useMakePasswordLink, useUpdateUser } from "@/features/admin/api/users";
import { EmailInput } from "@/features/auth/components/EmailInput";
import { UsernameInput } from "@/features/auth/components/UsernameInput";
import { paths } from "@/lib/paths";

type User = Schemas["UserOut"];

export function UserMenu({ user, onLink }: { user: User; onLink: (url: string) => void }) {
  const { t } = useTranslation();
  const [editing, dialog] = useDisclosure();
  const update = useUpdateUser(user.id);
  const link = useMakePasswordLink(user.id);
  const askToDeactivate = () =>
    confirm({
      title: t("users.deactivateQuestion", { name: user.username }),
      text: t("users.deactivateText"),
      action: t("users.deactivate"),
      onConfirm: () => update.mutate({ is_active: false }),
    });
  return (
    <>
      <Menu position="bottom-end" shadow="md">
        <Menu.Target>
          <ActionIcon size="sm" variant="subtle" color="gray" aria-label={t("users.actions", { name: user.username })}>
            <IconDots size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item onClick={dialog.open}>{t("users.edit")}</Menu.Item>
          {user.is_active && (
            <Menu.Item onClick={() => link.mutate(undefined, { onSuccess: ({ url }) => onLink(url) })}>
              {t("users.makeLink")}
            </Menu.Item>
          )}
          <Menu.Item component={Link} to={`${paths.audit}?actor=${encodeURIComponent(user.username)}`}>
            {t("users.activity")}
          </Menu.Item>
          <Menu.Divider />
          {user.is_active ? (
            <Menu.Item color="red" onClick={askToDeactivate}>
              {t("users.deactivate")}
            </Menu.Item>
          ) : (
            <Menu.Item onClick={() => update.mutate({ is_active: true })}>{t("users.reactivate")}</Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
      {editing && <EditDialog user={user} onClose={dialog.close} />}
    </>
  );
}

function EditDialog({ user, onClose }: { user: User; onClose: () => void }) {
  const { t } = useTranslation();
  const [username, setUsername] = useInputState(user.username);
  const [email, setEmail] = useInputState(user.email);
  const [admin, setAdmin] = useInputState(user.is_admin);
  const update = useUpdateUser(user.id, true);
  return (
    <FormDialog
      title={t("users.editTitle", { name: user.username })}
      submit={t("account.save")}
      request={update}
      onClose={onClose}
      onSubmit={() => update.mutate({ username, email, is_admin: admin }, { onSuccess: onClose })}
    >
      <UsernameInput data-autofocus autoComplete="off" value={username} onChange={setUsername} />
      <EmailInput value={email} onChange={setEmail} />
      <Checkbox label={t("users.admin")} description={t("users.adminText")} checked={admin} onChange={setAdmin} />
    </FormDialog>
  );
}
