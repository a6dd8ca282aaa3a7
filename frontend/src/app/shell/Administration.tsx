import {
  IconAdjustments,
  IconHistory,
  IconLayoutGrid,
  IconNotebook,
  IconServer,
  IconUserCog,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { NavLink, Outlet } from "react-router";

import { paths } from "@/lib/paths";

import classes from "./shell.module.css";

const PAGES = [
  ["cluster", IconLayoutGrid, paths.cluster],
  ["nodes", IconServer, paths.nodes],
  ["quotas", IconAdjustments, paths.quotas],
  ["notebooks", IconNotebook, paths.allNotebooks],
  ["users", IconUserCog, paths.users],
  ["audit", IconHistory, paths.audit],
] as const;

/** The parent of the site admins' pages, which share one link in the sidebar. */
export function Administration() {
  const { t } = useTranslation();
  return (
    <>
      <div className={classes.bar}>
        <nav aria-label={t("nav.admin")}>
          {PAGES.map(([name, Picture, to]) => (
            <NavLink key={name} to={to} className={classes.link}>
              <Picture size={18} stroke={1.7} />
              {t(`nav.${name}`)}
            </NavLink>
          ))}
        </nav>
      </div>
      <Outlet />
    </>
  );
}
