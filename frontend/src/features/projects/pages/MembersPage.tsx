import { Alert, Badge, Button, Group, Text } from "@mantine/core";
import { IconLock, IconPlus, IconSettings, IconUsersGroup } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { TimeAgo } from "@/components/TimeAgo";
import { useAddMember, useMembers, useRemoveMember } from "@/features/projects/api/members";
import { useProject, useUpdateProject } from "@/features/projects/api/projects";
import { SettingsDialog } from "@/features/projects/components/SettingsDialog";
import { StrandedNote } from "@/features/projects/components/StrandedNote";
import { AddPersonDialog } from "@/features/teams/components/AddPersonDialog";
import { RoleBadge, RoleSelect } from "@/features/teams/components/Roles";
import { useListing } from "@/lib/listing";
import { useProjectId } from "@/lib/route";

type Project = Schemas["ProjectOut"];
type Member = Schemas["MemberOut"];

export function MembersPage() {
  const { t } = useTranslation();
  const projectId = useProjectId();
  const listing = useListing();
  const members = useMembers(projectId, listing.query);
  const project = useProject(projectId).data;
  if (!project) return null;
  const actions = {
    title: t("common.actions"),
    align: "right" as const,
    cell: (member: Member) => !member.is_owner && <MemberActions project={project} member={member} />,
  };
  return (
    <Page
      title={t("nav.members")}
      description={t("members.description")}
      actions={
        project.can_manage && (
          <>
            <DialogButton
              variant="default"
              leftSection={<IconSettings size={16} />}
              dialog={(close) => <SettingsDialog project={project} onClose={close} />}
            >
              {t("projects.settings")}
            </DialogButton>
            <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <AddDialog onClose={close} />}>
              {t("members.add")}
            </DialogButton>
          </>
        )
      }
    >
      <Alert
        role="note"
        color="gray"
        icon={project.visibility === "team" ? <IconUsersGroup /> : <IconLock />}
        title={t(`members.open.${project.visibility}`, { name: project.team_name })}
      >
        {t("members.charges", { name: project.team_name })}
      </Alert>
      <StrandedNote />
      <PagedList
        listing={listing}
        query={members}
        columns={[
          { title: t("auth.username"), cell: (member) => member.username },
          { title: t("common.role"), cell: (member) => <MemberRole project={project} member={member} /> },
          { title: t("members.added"), cell: (member) => <TimeAgo time={member.created_at} /> },
          ...(project.can_manage ? [actions] : []),
        ]}
      />
    </Page>
  );
}

function AddDialog({ onClose }: { onClose: () => void }) {
  return <AddPersonDialog within="project" add={useAddMember(useProjectId(), true)} onClose={onClose} />;
}

function MemberRole({ project, member }: { project: Project; member: Member }) {
  const { t } = useTranslation();
  const { username, role, is_owner, read_only } = member;
  const change = useAddMember(project.id);
  return (
    <Group gap="xs">
      {is_owner && <Badge>{t("members.owner")}</Badge>}
      {!is_owner && !project.can_manage && <RoleBadge role={role} />}
      {!is_owner && project.can_manage && (
        <RoleSelect name={username} value={role} onChange={(role) => change.mutate({ username, role })} />
      )}
      {read_only && role !== "viewer" && (
        <Text size="xs" c="dimmed">
          {t("members.outsideTeam", { name: project.team_name })}
        </Text>
      )}
    </Group>
  );
}

function MemberActions({ project, member: { user_id, username } }: { project: Project; member: Member }) {
  const { t } = useTranslation();
  const remove = useRemoveMember(project.id);
  const update = useUpdateProject(project.id);
  const askToHandOver = () =>
    confirm({
      title: t("members.handOverQuestion", { name: username }),
      text: t("projects.handOverText"),
      action: t("members.makeOwner"),
      onConfirm: () => update.mutate({ owner: username }),
    });
  return (
    <>
      {!project.personal && (
        <Button variant="subtle" size="compact-xs" onClick={askToHandOver}>
          {t("members.makeOwner")}
        </Button>
      )}
      <RowAction
        action={t("members.remove")}
        title={t("members.removeQuestion", { name: username })}
        text={t(project.visibility === "team" ? "members.unlistText" : "members.removeText")}
        onConfirm={() => remove.mutate(user_id)}
      />
    </>
  );
}
