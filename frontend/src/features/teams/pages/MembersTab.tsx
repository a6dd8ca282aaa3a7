import { Badge, Group } from "@mantine/core";
import { IconPlus, IconUsers } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { TimeAgo } from "@/components/TimeAgo";
import { useUser } from "@/features/auth/api/session";
import { useAddTeamMember, useRemoveTeamMember, useSetTeamRole, useTeamMembers } from "@/features/teams/api/members";
import { AddPersonDialog } from "@/features/teams/components/AddPersonDialog";
import { InviteButton } from "@/features/teams/components/InviteButton";
import { RoleBadge, RoleSelect } from "@/features/teams/components/Roles";
import { TabIntro } from "@/features/teams/components/TabIntro";
import { type Role, useOpenTeam } from "@/features/teams/team";
import { useListing } from "@/lib/listing";

type Member = Schemas["TeamMemberOut"];

export function MembersTab() {
  const { t } = useTranslation();
  const team = useOpenTeam();
  const me = useUser();
  const listing = useListing();
  const members = useTeamMembers(team.id, listing.query);
  const setRole = useSetTeamRole(team.id);
  const remove = useRemoveTeamMember(team.id);

  function change({ user_id, username }: Member, role: Role) {
    const onConfirm = () => setRole.mutate({ user_id, role });
    if (role !== "viewer") return onConfirm();
    const title = t("teams.demoteQuestion", { name: username });
    confirm({ title, text: t("teams.demoteText"), action: t("teams.demote"), onConfirm });
  }

  const actions = {
    title: t("common.actions"),
    align: "right" as const,
    cell: ({ user_id, username, from_sso }: Member) =>
      user_id !== me?.id && (
        <RowAction
          action={t("members.remove")}
          title={t("teams.removeQuestion", { name: username })}
          text={t(from_sso ? "teams.removeSsoText" : "teams.removeText")}
          onConfirm={() => remove.mutate(user_id)}
        />
      ),
  };
  return (
    <>
      <TabIntro text={t("teams.membersText")}>
        {team.can_manage && (
          <>
            <DialogButton
              variant="default"
              leftSection={<IconPlus size={16} />}
              dialog={(close) => <AddDialog onClose={close} />}
            >
              {t("members.add")}
            </DialogButton>
            <InviteButton />
          </>
        )}
      </TabIntro>
      <PagedList
        listing={listing}
        query={members}
        empty={<Empty icon={IconUsers} title={t("teams.nobody")} text={t("teams.nobodyText")} />}
        columns={[
          {
            title: t("auth.username"),
            cell: ({ username, from_sso, is_active }) => (
              <Group gap="xs">
                {username}
                {from_sso && <Badge color="gray">{t("groups.from")}</Badge>}
                {!is_active && <Badge color="red">{t("users.deactivated")}</Badge>}
              </Group>
            ),
          },
          {
            title: t("common.role"),
            cell: (member) =>
              team.can_manage ? (
                <RoleSelect name={member.username} value={member.role} onChange={(role) => change(member, role)} />
              ) : (
                <RoleBadge role={member.role} />
              ),
          },
          { title: t("members.added"), cell: (member) => <TimeAgo time={member.created_at} /> },
          ...(team.can_manage ? [actions] : []),
        ]}
      />
    </>
  );
}

function AddDialog({ onClose }: { onClose: () => void }) {
  return <AddPersonDialog within="team" add={useAddTeamMember(useOpenTeam().id)} onClose={onClose} />;
}
