import type { Routes } from "./routes";

export const sweeps: Routes = {
  project: [
    {
      path: "sweeps",
      lazy: { Component: async () => (await import("@/features/sweeps/pages/SweepsPage")).SweepsPage },
    },
    {
      path: "sweeps/new",
      lazy: { Component: async () => (await import("@/features/sweeps/pages/NewSweepPage")).NewSweepPage },
    },
    {
      path: "sweeps/:sweepId",
      lazy: { Component: async () => (await import("@/features/sweeps/pages/SweepPage")).SweepPage },
    },
  ],
};
