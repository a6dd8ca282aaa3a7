import { Divider, Stack, Tooltip } from "@mantine/core";
import {
  type Icon,
  IconCalendarRepeat,
  IconChartBar,
  IconFlask,
  IconGridDots,
  IconNotebook,
  IconPackages,
  IconHourglass,
  IconPlugConnected,
  IconTablePlus,
  IconTerminal2,
  IconUsersGroup,
  IconBroadcast,
  IconCube,
  IconDatabase,
  IconHome,
  IconPlayerPlay,
  IconSettings,
  IconSitemap,
  IconUsers,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, NavLink, useMatch } from "react-router";

import { useUser } from "@/features/auth/api/session";
import { paths, projectPaths } from "@/lib/paths";

import classes from "./shell.module.css";

const PROJECT_PAGES = [
  ["home", IconHome],
  ["datasets", IconDatabase],
  ["connections", IconPlugConnected],
  ["notebooks", IconNotebook],
  ["pipelines", IconSitemap],
  ["runs", IconPlayerPlay],
  ["schedules", IconCalendarRepeat],
  ["jobs", IconTerminal2],
  ["environments", IconPackages],
  ["experiments", IconFlask],
  ["sweeps", IconGridDots],
  ["models", IconCube],
  ["endpoints", IconBroadcast],
  ["batches", IconTablePlus],
  ["members", IconUsers],
] as const;

const SITE_PAGES = [
  ["teams", IconUsersGroup],
  ["queue", IconHourglass],
  ["usage", IconChartBar],
] as const;

type PageName = (typeof PROJECT_PAGES | typeof SITE_PAGES)[number][0] | "admin";

export function Navigation({ projectId, compact }: { projectId: string | undefined; compact: boolean }) {
  const { t } = useTranslation();
  const admin = useUser()?.is_admin;
  // These links also stand for pages whose addresses do not begin with theirs.
  const current: Partial<Record<PageName, boolean>> = {
    experiments: useMatch("/projects/:projectId/tracked-runs/*") !== null,
    admin: useMatch("/admin/*") !== null,
  };

  function link(name: PageName, Picture: Icon, to: string) {
    const label = t(`nav.${name}`);
    const shown = {
      to,
      "aria-label": label,
      className: classes.link,
      children: (
        <>
          <Picture size={18} stroke={1.7} />
          {!compact && label}
        </>
      ),
    };
    return (
      <Tooltip key={name} label={label} position="right" disabled={!compact}>
        {current[name] ? <Link {...shown} aria-current="true" /> : <NavLink {...shown} end={name === "home"} />}
      </Tooltip>
    );
  }

  return (
    <Stack component="nav" aria-label={t("shell.navigation")} gap={1} className={classes.navigation}>
      {PROJECT_PAGES.map(([name, icon]) => link(name, icon, projectId ? projectPaths(projectId)[name] : paths.root))}
      <Divider my={6} color="var(--line)" />
      {SITE_PAGES.map(([name, icon]) => link(name, icon, paths[name]))}
      {admin && link("admin", IconSettings, paths.cluster)}
    </Stack>
  );
}
