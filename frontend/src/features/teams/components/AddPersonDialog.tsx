import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import { UsernameInput } from "@/features/auth/components/UsernameInput";
import type { Role } from "@/features/teams/team";

import { RoleChoice } from "./Roles";

interface Props {
  within: "team" | "project";
  add: {
    mutate: (person: { username: string; role: Role }, options: { onSuccess: () => void }) => void;
    isPending: boolean;
    error: Error | null;
  };
  onClose: () => void;
}

/** Gives an existing user a role. */
export function AddPersonDialog({ within, add, onClose }: Props) {
  const { t } = useTranslation();
  const [username, setUsername] = useInputState("");
  const [role, setRole] = useState<Role>("member");
  return (
    <FormDialog
      title={t("members.add")}
      submit={t("common.add")}
      request={add}
      onClose={onClose}
      onSubmit={() => add.mutate({ username, role }, { onSuccess: onClose })}
    >
      <UsernameInput
        data-autofocus
        autoComplete="off"
        description={t("members.addText")}
        value={username}
        onChange={setUsername}
      />
      <RoleChoice within={within} value={role} onChange={setRole} />
    </FormDialog>
  );
}
