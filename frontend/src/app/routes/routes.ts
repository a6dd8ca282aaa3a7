import type { RouteObject } from "react-router";

/** One subject's pages, by who reaches them. */
export interface Routes {
  /** Without logging in. */
  open?: RouteObject[];
  user?: RouteObject[];
  admin?: RouteObject[];
  /** Under a project's address. */
  project?: RouteObject[];
}
