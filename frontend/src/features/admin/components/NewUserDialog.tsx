import { Checkbox } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import { useCreateUser } from "@/features/admin/api/users";
import { EmailInput } from "@/features/auth/components/EmailInput";
import { NewPassword } from "@/features/auth/components/NewPassword";
import { UsernameInput } from "@/features/auth/components/UsernameInput";

export function NewUserDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const [username, setUsername] = useInputState("");
  const [email, setEmail] = useInputState("");
  const [password, setPassword] = useState("");
  const [admin, setAdmin] = useInputState(false);
  const create = useCreateUser();
  return (
    <FormDialog
      title={t("users.new")}
      submit={t("common.create")}
      request={create}
      onClose={onClose}
      onSubmit={() => create.mutate({ username, password, email, is_admin: admin }, { onSuccess: onClose })}
    >
      <UsernameInput data-autofocus autoComplete="off" value={username} onChange={setUsername} />
      <EmailInput value={email} onChange={setEmail} />
      <NewPassword label={t("auth.password")} value={password} onChange={setPassword} />
      <Checkbox label={t("users.admin")} description={t("users.adminText")} checked={admin} onChange={setAdmin} />
    </FormDialog>
  );
}
