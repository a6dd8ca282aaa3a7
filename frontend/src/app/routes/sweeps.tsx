import type { Routes } from "./routes";

export const sweeps: Routes = { project: [] };
