import { Button, Modal, Stack, Text } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconMailPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { Secret } from "@/components/Secret";
import { useSession } from "@/features/auth/api/session";
import { EmailInput } from "@/features/auth/components/EmailInput";
import { LifetimeSelect } from "@/features/auth/components/Lifetime";
import { useInvite } from "@/features/teams/api/invitations";
import { type Role, useOpenTeam } from "@/features/teams/team";

import { RoleChoice } from "./Roles";

export function InviteButton() {
  const { t } = useTranslation();
  return (
    <DialogButton leftSection={<IconMailPlus size={16} />} dialog={(close) => <InviteDialog onClose={close} />}>
      {t("invitations.invite")}
    </DialogButton>
  );
}

function InviteDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const team = useOpenTeam();
  const mails = useSession().data?.sends_mail;
  const [role, setRole] = useState<Role>("member");
  const [email, setEmail] = useInputState("");
  const [days, setDays] = useState(7);
  const invite = useInvite(team.id);
  const title = t("invitations.title", { name: team.name });

  if (invite.data) {
    return (
      <Modal opened title={title} onClose={onClose} closeButtonProps={{ "aria-label": t("common.close") }}>
        <Stack>
          <Text>{mails && email ? t("invitations.mailed", { email }) : t("invitations.pass")}</Text>
          <Secret title={t("invitations.link")} value={invite.data.url} />
          <Button ml="auto" onClick={onClose}>
            {t("invitations.done")}
          </Button>
        </Stack>
      </Modal>
    );
  }
  return (
    <FormDialog
      title={title}
      submit={t("invitations.make")}
      request={invite}
      onClose={onClose}
      onSubmit={() => invite.mutate({ role, email, expires_in_days: days })}
    >
      <EmailInput
        data-autofocus
        description={t(mails ? "invitations.emailText" : "invitations.noMailText")}
        value={email}
        onChange={setEmail}
      />
      <RoleChoice within="team" value={role} onChange={setRole} />
      <LifetimeSelect choices={[1, 7, 30]} value={days} onChange={setDays} />
    </FormDialog>
  );
}
