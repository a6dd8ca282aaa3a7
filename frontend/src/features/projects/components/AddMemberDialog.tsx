import { useInputState } from "@mantine/hooks";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import { UsernameInput } from "@/features/auth/components/UsernameInput";
import { useAddMember } from "@/features/projects/api/members";
import { useProjectId } from "@/lib/route";

export function AddMemberDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const [username, setUsername] = useInputState("");
  const add = useAddMember(useProjectId());
  return (
    <FormDialog
      title={t("members.add")}
      submit={t("common.add")}
      request={add}
      onClose={onClose}
      onSubmit={() => add.mutate(username, { onSuccess: onClose })}
    >
      <UsernameInput
        data-autofocus
        autoComplete="off"
        description={t("members.addText")}
        value={username}
        onChange={setUsername}
      />
    </FormDialog>
  );
}
