import { Button, Tabs } from "@mantine/core";
import { IconChartBar } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, Outlet, useLocation, useNavigate } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { useSession } from "@/features/auth/api/session";
import { useTeam } from "@/features/teams/api/teams";
import { TeamActions } from "@/features/teams/components/TeamActions";
import type { Team } from "@/features/teams/team";
import { paths } from "@/lib/paths";
import { useRouteParam } from "@/lib/route";

export function TeamPage() {
  const { t } = useTranslation();
  return (
    <Loaded query={useTeam(useRouteParam("teamId"))} page>
      {(team) => (
        <Page
          key={team.id}
          title={team.name}
          parent={{ label: t("nav.teams"), to: paths.teams }}
          description={
            <Facts>
              {t("teams.people", { count: team.member_count })}
              {t(`teams.you.${team.role ?? "siteAdmin"}`)}
              {team.is_default && t(team.takes_new_users ? "teams.takes" : "teams.closed")}
            </Facts>
          }
          actions={
            <>
              <Button
                component={Link}
                to={paths.teamUsage(team.id)}
                variant="default"
                leftSection={<IconChartBar size={16} />}
              >
                {t("teams.usage")}
              </Button>
              <TeamActions team={team} />
            </>
          }
        >
          <TeamTabs team={team} />
        </Page>
      )}
    </Loaded>
  );
}

function TeamTabs({ team }: { team: Team }) {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const sso = useSession().data?.sso;
  const home = paths.team(team.id);
  const open = useLocation().pathname.slice(home.length + 1) || "members";
  const managing = ["invitations", ...(sso ? (["groups"] as const) : []), "audit"] as const;
  const tabs = ["members", "projects", ...(team.can_manage ? managing : [])] as const;
  return (
    <Tabs value={open} onChange={(tab) => void navigate(tab === "members" ? home : `${home}/${tab}`)}>
      <Tabs.List>
        {tabs.map((tab) => (
          <Tabs.Tab key={tab} value={tab}>
            {t(`teams.tabs.${tab}`)}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value={open} pt="md" display="grid" style={{ gap: 16, gridTemplateColumns: "minmax(0, 1fr)" }}>
        <Outlet context={team} />
      </Tabs.Panel>
    </Tabs>
  );
}
