import { ActionIcon, Menu, Switch, Text, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconDots } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { FormDialog } from "@/components/FormDialog";
import { useUser } from "@/features/auth/api/session";
import { useRemoveTeamMember } from "@/features/teams/api/members";
import { useDeleteTeam, useUpdateTeam } from "@/features/teams/api/teams";
import type { Team } from "@/features/teams/team";
import { paths } from "@/lib/paths";

import { TeamSelect } from "./TeamSelect";

interface DialogProps {
  team: Team;
  onClose: () => void;
}

export function TeamActions({ team }: { team: Team }) {
  const { t } = useTranslation();
  const user = useUser();
  const navigate = useNavigate();
  const [open, setOpen] = useState<"settings" | "delete">();
  const leave = useRemoveTeamMember(team.id, true);
  const askToLeave = () =>
    confirm({
      title: t("teams.leaveQuestion", { name: team.name }),
      text: t("teams.leaveText"),
      action: t("teams.leave"),
      onConfirm: () => user && leave.mutate(user.id, { onSuccess: () => void navigate(paths.teams) }),
    });
  return (
    <>
      <Menu position="bottom-end" shadow="md">
        <Menu.Target>
          <ActionIcon size="input-sm" variant="default" aria-label={t("teams.more")}>
            <IconDots size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {team.can_manage && <Menu.Item onClick={() => setOpen("settings")}>{t("teams.settings")}</Menu.Item>}
          {team.role && <Menu.Item onClick={askToLeave}>{t("teams.leave")}</Menu.Item>}
          {user?.is_admin && !team.is_default && (
            <Menu.Item color="red" onClick={() => setOpen("delete")}>
              {t("common.delete")}
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
      {open === "settings" && <SettingsDialog team={team} onClose={() => setOpen(undefined)} />}
      {open === "delete" && <DeleteDialog team={team} onClose={() => setOpen(undefined)} />}
    </>
  );
}

function SettingsDialog({ team, onClose }: DialogProps) {
  const { t } = useTranslation();
  const closable = useUser()?.is_admin && team.is_default;
  const [name, setName] = useInputState(team.name);
  const [takes, setTakes] = useInputState(team.takes_new_users);
  const update = useUpdateTeam(team.id);
  return (
    <FormDialog
      title={t("teams.settings")}
      submit={t("account.save")}
      request={update}
      incomplete={!name.trim()}
      onClose={onClose}
      onSubmit={() => update.mutate({ name, takes_new_users: closable ? takes : null }, { onSuccess: onClose })}
    >
      <TextInput data-autofocus maxLength={100} label={t("common.name")} value={name} onChange={setName} />
      {closable && (
        <Switch label={t("teams.takes")} description={t("teams.takesText")} checked={takes} onChange={setTakes} />
      )}
    </FormDialog>
  );
}

function DeleteDialog({ team, onClose }: DialogProps) {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const [heir, setHeir] = useState<string | null>(null);
  const remove = useDeleteTeam(team.id);
  return (
    <FormDialog
      title={t("common.deleteQuestion", { name: team.name })}
      submit={t("common.delete")}
      request={remove}
      onClose={onClose}
      onSubmit={() => remove.mutate(heir, { onSuccess: () => void navigate(paths.teams) })}
    >
      <Text>{t("teams.deleteText")}</Text>
      <TeamSelect
        least="admin"
        without={team.id}
        label={t("teams.heir")}
        description={t("teams.heirText")}
        value={heir}
        onChange={setHeir}
      />
    </FormDialog>
  );
}
