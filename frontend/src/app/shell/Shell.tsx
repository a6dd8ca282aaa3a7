import { Anchor, Box, Flex } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, Outlet, ScrollRestoration, useMatches, useParams } from "react-router";

import { Loading } from "@/components/Loaded";
import { Logo } from "@/components/Logo";
import { Preferences } from "@/components/Preferences";
import { Bell } from "@/features/notices/components/Bell";
import { useDefaultProject, useProject } from "@/features/projects/api/projects";
import { ProjectSwitcher } from "@/features/projects/components/ProjectSwitcher";
import { paths } from "@/lib/paths";

import { AccountMenu } from "./AccountMenu";
import { Navigation } from "./Navigation";
import classes from "./shell.module.css";

/** The handle of a route that needs the whole width, for which the sidebar shrinks to its icons. */
export const WIDE = "wide";

export function Shell() {
  const { t } = useTranslation();
  const compact = useMatches().some((match) => match.handle === WIDE);
  const { projectId } = useParams();
  const named = useProject(projectId);
  const fallback = useDefaultProject(!projectId || named.isError);
  const project = named.data ?? fallback.data;
  const currentId = project?.id ?? projectId;
  // The links keep their project while the next one loads.
  const [linkedId, setLinkedId] = useState(currentId);
  if (currentId && currentId !== linkedId) setLinkedId(currentId);
  // Until the first is known they would lead nowhere, and the redirect to it could undo a click.
  if (!linkedId && !fallback.isFetched) return <Loading page />;
  return (
    <div className={classes.shell}>
      <Anchor href="#main" className={classes.skip}>
        {t("shell.skip")}
      </Anchor>
      <div className={classes.sidebar} data-compact={compact || undefined}>
        <Flex justify="space-between" align="center" gap={6} direction={compact ? "column" : "row"}>
          <Box component={Link} to={paths.root} px={5} py={2} td="none">
            <Logo size={28} markOnly={compact} />
          </Box>
          <Bell />
        </Flex>
        <ProjectSwitcher project={project} compact={compact} />
        <Navigation projectId={linkedId} compact={compact} />
        <Flex mt="auto" gap={compact ? 4 : 0} align="center" direction={compact ? "column-reverse" : "row"}>
          <AccountMenu compact={compact} />
          <div className={classes.preferences}>
            <Preferences />
          </div>
        </Flex>
      </div>
      <main id="main" tabIndex={-1} className={classes.main}>
        <Outlet />
      </main>
      <ScrollRestoration />
    </div>
  );
}
