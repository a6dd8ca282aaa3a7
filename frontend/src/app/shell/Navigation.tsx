import { Divider, Stack, Text, Tooltip } from "@mantine/core";
import {
  type Icon,
  IconAdjustments,
  IconCalendarRepeat,
  IconChartBar,
  IconFlask,
  IconGridDots,
  IconPackages,
  IconHistory,
  IconHourglass,
  IconLayoutGrid,
  IconPlugConnected,
  IconTablePlus,
  IconTerminal2,
  IconUsersGroup,
  IconBroadcast,
  IconCube,
  IconDatabase,
  IconHome,
  IconPlayerPlay,
  IconServer,
  IconSitemap,
  IconUserCog,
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

const ADMIN_PAGES = [
  ["cluster", IconLayoutGrid],
  ["nodes", IconServer],
  ["quotas", IconAdjustments],
  ["users", IconUserCog],
  ["audit", IconHistory],
] as const;

type PageName = (typeof PROJECT_PAGES | typeof SITE_PAGES | typeof ADMIN_PAGES)[number][0];

export function Navigation({ projectId, compact }: { projectId: string | undefined; compact: boolean }) {
  const { t } = useTranslation();
  const admin = useUser()?.is_admin;
  // Tracked runs belong to the experiments, though their addresses do not say so.
  const tracked = useMatch("/projects/:projectId/tracked-runs/*") !== null;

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
        {tracked && name === "experiments" ? (
          <Link {...shown} aria-current="true" />
        ) : (
          <NavLink {...shown} end={name === "home"} />
        )}
      </Tooltip>
    );
  }

  return (
    <Stack component="nav" aria-label={t("shell.navigation")} gap={1} className={classes.navigation}>
      {PROJECT_PAGES.map(([name, icon]) => link(name, icon, projectId ? projectPaths(projectId)[name] : paths.root))}
      <Divider my={6} color="var(--line)" />
      {SITE_PAGES.map(([name, icon]) => link(name, icon, paths[name]))}
      {admin && compact && <Divider my={6} color="var(--line)" />}
      {admin && !compact && (
        <Text size="xs" c="dimmed" fw={560} px={10} mt="xs" mb={2}>
          {t("nav.admin")}
        </Text>
      )}
      {admin && ADMIN_PAGES.map(([name, icon]) => link(name, icon, paths[name]))}
    </Stack>
  );
}
