import { WIDE } from "@/app/shell/Shell";
import { StartButton } from "@/features/batches/components/StartButton";
import { EndpointPage } from "@/features/endpoints/pages/EndpointPage";
import { EndpointsPage } from "@/features/endpoints/pages/EndpointsPage";
import { KeysPage } from "@/features/endpoints/pages/KeysPage";
import { ReplicasPage } from "@/features/endpoints/pages/ReplicasPage";
import { RolloutPage } from "@/features/endpoints/pages/RolloutPage";
import { SettingsPage } from "@/features/endpoints/pages/SettingsPage";
import { TryPage } from "@/features/endpoints/pages/TryPage";
import { CompareVersionsPage } from "@/features/models/pages/CompareVersionsPage";
import { ImportModelPage } from "@/features/models/pages/ImportModelPage";
import { ModelPage } from "@/features/models/pages/ModelPage";
import { ModelsPage } from "@/features/models/pages/ModelsPage";
import { RegisterModelPage } from "@/features/models/pages/RegisterModelPage";
import { PipelinesPage } from "@/features/pipelines/pages/PipelinesPage";
import { RunsPage } from "@/features/runs/pages/RunsPage";
import { SchedulePage } from "@/features/schedules/pages/SchedulePage";
import { SchedulesPage } from "@/features/schedules/pages/SchedulesPage";

import type { Routes } from "./routes";

// The pages that draw a canvas are fetched on first use, and React Flow with them.
export const modelling: Routes = {
  project: [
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
    { path: "schedules", Component: SchedulesPage },
    { path: "schedules/:scheduleId", Component: SchedulePage },
    { path: "models", Component: ModelsPage },
    { path: "models/import", Component: ImportModelPage },
    { path: "models/register", Component: RegisterModelPage },
    { path: "models/:modelId/compare", Component: CompareVersionsPage },
    {
      path: "models/:modelId",
      element: (
        <ModelPage action={(modelId, version) => <StartButton variant="default" preset={{ modelId, version }} />} />
      ),
    },
    { path: "endpoints", Component: EndpointsPage },
    {
      path: "endpoints/:endpointId",
      Component: EndpointPage,
      children: [
        { index: true, Component: TryPage },
        {
          path: "monitoring",
          lazy: { Component: async () => (await import("@/features/monitoring/pages/MonitoringPage")).MonitoringPage },
        },
        {
          path: "drift",
          lazy: { Component: async () => (await import("@/features/monitoring/pages/DriftPage")).DriftPage },
        },
        {
          path: "requests",
          lazy: { Component: async () => (await import("@/features/monitoring/pages/RequestsPage")).RequestsPage },
        },
        { path: "rollout", Component: RolloutPage },
        { path: "replicas", Component: ReplicasPage },
        { path: "keys", Component: KeysPage },
        { path: "settings", Component: SettingsPage },
      ],
    },
  ],
};
