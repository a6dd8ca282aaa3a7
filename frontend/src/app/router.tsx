import { createBrowserRouter, type RouteObject } from "react-router";

import { Loading } from "@/components/Loaded";
import { NotFound } from "@/components/NotFound";
import { PasswordPage } from "@/features/account/pages/PasswordPage";
import { TokensPage } from "@/features/account/pages/TokensPage";
import { NodesPage } from "@/features/admin/pages/NodesPage";
import { UsersPage } from "@/features/admin/pages/UsersPage";
import { AwaitSession, RequireAdmin, RequireUser } from "@/features/auth/components/Guards";
import { LoginPage } from "@/features/auth/pages/LoginPage";
import { SetupPage } from "@/features/auth/pages/SetupPage";
import { DatasetPage } from "@/features/datasets/pages/DatasetPage";
import { DatasetsPage } from "@/features/datasets/pages/DatasetsPage";
import { NewDatasetPage } from "@/features/datasets/pages/NewDatasetPage";
import { EndpointPage } from "@/features/endpoints/pages/EndpointPage";
import { EndpointsPage } from "@/features/endpoints/pages/EndpointsPage";
import { HomePage } from "@/features/home/pages/HomePage";
import { ModelPage } from "@/features/models/pages/ModelPage";
import { ModelsPage } from "@/features/models/pages/ModelsPage";
import { TrainButton } from "@/features/pipelines/components/TrainButton";
import { PipelinesPage } from "@/features/pipelines/pages/PipelinesPage";
import { InProject, OpenDefaultProject } from "@/features/projects/components/ProjectRoutes";
import { MembersPage } from "@/features/projects/pages/MembersPage";
import { RunsPage } from "@/features/runs/pages/RunsPage";
import { paths } from "@/lib/paths";

import { Crash } from "./Crash";
import { Shell, WIDE } from "./shell/Shell";

// The pages that draw a canvas are fetched on first use, and React Flow with them.
const projectRoutes: RouteObject[] = [
  { index: true, Component: HomePage },
  { path: "members", Component: MembersPage },
  { path: "datasets", Component: DatasetsPage },
  { path: "datasets/new", Component: NewDatasetPage },
  { path: "datasets/:datasetId", element: <DatasetPage action={(dataset) => <TrainButton datasetId={dataset} />} /> },
  { path: "pipelines", Component: PipelinesPage },
  {
    path: "pipelines/:pipelineId",
    handle: WIDE,
    lazy: { Component: async () => (await import("@/features/pipelines/pages/PipelinePage")).PipelinePage },
    children: [
      {
        index: true,
        lazy: { Component: async () => (await import("@/features/pipelines/pages/CanvasPage")).CanvasPage },
      },
      {
        path: "layers/:nodeId",
        lazy: { Component: async () => (await import("@/features/pipelines/pages/LayersPage")).LayersPage },
      },
    ],
  },
  { path: "runs", Component: RunsPage },
  { path: "runs/:runId", lazy: { Component: async () => (await import("@/features/runs/pages/RunPage")).RunPage } },
  { path: "models", Component: ModelsPage },
  { path: "models/:modelId", Component: ModelPage },
  { path: "endpoints", Component: EndpointsPage },
  { path: "endpoints/:endpointId", Component: EndpointPage },
];

const shellRoutes: RouteObject[] = [
  { index: true, Component: OpenDefaultProject },
  { path: "projects/:projectId", Component: InProject, children: projectRoutes },
  { path: paths.tokens, Component: TokensPage },
  { path: paths.password, Component: PasswordPage },
  {
    Component: RequireAdmin,
    children: [
      { path: paths.users, Component: UsersPage },
      { path: paths.nodes, Component: NodesPage },
    ],
  },
  { path: "*", Component: NotFound },
];

export const router = createBrowserRouter([
  {
    Component: AwaitSession,
    ErrorBoundary: Crash,
    hydrateFallbackElement: <Loading page />,
    children: [
      { path: paths.login, Component: LoginPage },
      { path: paths.setup, Component: SetupPage },
      {
        Component: RequireUser,
        children: [{ Component: Shell, children: [{ ErrorBoundary: Crash, children: shellRoutes }] }],
      },
    ],
  },
]);
