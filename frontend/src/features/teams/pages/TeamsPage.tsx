import { Badge, Group } from "@mantine/core";
import { IconPlus, IconUsersGroup } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { NameDialog } from "@/components/NameDialog";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { useUser } from "@/features/auth/api/session";
import { useCreateTeam, useTeams } from "@/features/teams/api/teams";
import { RoleBadge } from "@/features/teams/components/Roles";
import { useListing } from "@/lib/listing";
import { paths } from "@/lib/paths";

export function TeamsPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const teams = useTeams(listing.query);
  return (
    <Page
      title={t("nav.teams")}
      description={t("teams.description")}
      actions={
        useUser()?.is_admin && (
          <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <NewTeamDialog onClose={close} />}>
            {t("teams.new")}
          </DialogButton>
        )
      }
    >
      <PagedList
        listing={listing}
        query={teams}
        empty={<Empty icon={IconUsersGroup} title={t("teams.empty")} text={t("teams.emptyText")} />}
        columns={[
          {
            title: t("common.name"),
            cell: ({ id, name, is_default, takes_new_users }) => (
              <Group gap="xs">
                <TextLink to={paths.team(id)}>{name}</TextLink>
                {is_default && takes_new_users && <Badge color="gray">{t("teams.takes")}</Badge>}
              </Group>
            ),
          },
          { title: t("teams.yourRole"), cell: ({ role }) => (role ? <RoleBadge role={role} /> : "—") },
          { title: t("nav.members"), cell: (team) => t("teams.people", { count: team.member_count }) },
          {
            title: t("nav.usage"),
            align: "right",
            cell: ({ id }) => <TextLink to={paths.teamUsage(id)}>{t("teams.usage")}</TextLink>,
          },
        ]}
      />
    </Page>
  );
}

function NewTeamDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const create = useCreateTeam();
  return (
    <NameDialog
      title={t("teams.new")}
      text={t("teams.newText")}
      submit={t("common.create")}
      request={create}
      onClose={onClose}
      onSubmit={(name) => create.mutate(name, { onSuccess: ({ id }) => void navigate(paths.team(id)) })}
    />
  );
}
