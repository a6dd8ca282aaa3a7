import { Badge, Text } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconFolders } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { FormDialog } from "@/components/FormDialog";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useUser } from "@/features/auth/api/session";
import { UsernameInput } from "@/features/auth/components/UsernameInput";
import { useHandOver, useTeamProjects } from "@/features/teams/api/projects";
import { TabIntro } from "@/features/teams/components/TabIntro";
import { useOpenTeam } from "@/features/teams/team";
import { useListing } from "@/lib/listing";
import { projectPaths } from "@/lib/paths";

type Project = Schemas["TeamProjectOut"];

export function ProjectsTab() {
  const { t } = useTranslation();
  const team = useOpenTeam();
  const siteAdmin = useUser()?.is_admin;
  const listing = useListing();
  const projects = useTeamProjects(team.id, listing.query);
  const actions = {
    title: t("common.actions"),
    align: "right" as const,
    cell: (project: Project) =>
      !project.personal && (
        <DialogButton
          variant="subtle"
          size="compact-xs"
          dialog={(close) => <HandOverDialog project={project} onClose={close} />}
        >
          {t("projects.handOver")}
        </DialogButton>
      ),
  };
  return (
    <>
      <TabIntro text={t(team.can_manage ? "teams.allProjectsText" : "teams.projectsText")} />
      <PagedList
        listing={listing}
        query={projects}
        empty={<Empty icon={IconFolders} title={t("teams.noProjects")} text={t("teams.noProjectsText")} />}
        columns={[
          {
            title: t("common.name"),
            cell: ({ id, name, personal, can_open }) => {
              const shown = personal ? t("projects.personal") : name;
              return can_open ? <TextLink to={projectPaths(id).home}>{shown}</TextLink> : shown;
            },
          },
          { title: t("members.owner"), cell: (project) => project.owner_name },
          {
            title: t("projects.visibility"),
            cell: ({ visibility }) => (
              <Badge color={visibility === "team" ? undefined : "gray"}>{t(`projects.open.${visibility}`)}</Badge>
            ),
          },
          { title: t("common.created"), cell: (project) => <TimeAgo time={project.created_at} /> },
          ...(siteAdmin ? [actions] : []),
        ]}
      />
    </>
  );
}

function HandOverDialog({ project, onClose }: { project: Project; onClose: () => void }) {
  const { t } = useTranslation();
  const [username, setUsername] = useInputState("");
  const handOver = useHandOver(useOpenTeam().id, project.id);
  return (
    <FormDialog
      title={t("projects.handOverTitle", { name: project.name })}
      submit={t("projects.handOver")}
      request={handOver}
      onClose={onClose}
      onSubmit={() => handOver.mutate(username, { onSuccess: onClose })}
    >
      <Text c="dimmed">{t("projects.handOverText")}</Text>
      <UsernameInput data-autofocus autoComplete="off" value={username} onChange={setUsername} />
    </FormDialog>
  );
}
