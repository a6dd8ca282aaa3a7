import { createBrowserRouter, type RouteObject } from "react-router";

import { Loading } from "@/components/Loaded";
import { NotFound } from "@/components/NotFound";
import { AwaitSession, RequireAdmin, RequireUser } from "@/features/auth/components/Guards";
import { HomePage } from "@/features/home/pages/HomePage";
import { InProject, OpenDefaultProject } from "@/features/projects/components/ProjectRoutes";

import { Crash } from "./Crash";
import { batches } from "./routes/batches";
import { cluster } from "./routes/cluster";
import { connections } from "./routes/connections";
import { datasets } from "./routes/datasets";
import { environments } from "./routes/environments";
import { images } from "./routes/images";
import { jobs } from "./routes/jobs";
import { modelling } from "./routes/modelling";
import { notebooks } from "./routes/notebooks";
import { people } from "./routes/people";
import type { Routes } from "./routes/routes";
import { sweeps } from "./routes/sweeps";
import { tracking } from "./routes/tracking";
import { Administration } from "./shell/Administration";
import { Shell } from "./shell/Shell";

function pages(reach: keyof Routes): RouteObject[] {
  return [
    batches,
    cluster,
    connections,
    datasets,
    environments,
    images,
    jobs,
    modelling,
    notebooks,
    people,
    sweeps,
    tracking,
  ].flatMap((subject) => subject[reach] ?? []);
}

const shellRoutes: RouteObject[] = [
  { index: true, Component: OpenDefaultProject },
  {
    path: "projects/:projectId",
    Component: InProject,
    children: [{ index: true, Component: HomePage }, ...pages("project")],
  },
  ...pages("user"),
  { Component: RequireAdmin, children: [{ Component: Administration, children: pages("admin") }] },
  { path: "*", Component: NotFound },
];

export const router = createBrowserRouter([
  {
    Component: AwaitSession,
    ErrorBoundary: Crash,
    hydrateFallbackElement: <Loading page />,
    children: [
      ...pages("open"),
      {
        Component: RequireUser,
        children: [{ Component: Shell, children: [{ ErrorBoundary: Crash, children: shellRoutes }] }],
      },
    ],
  },
]);
