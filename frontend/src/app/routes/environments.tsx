import type { Routes } from "./routes";

export const environments: Routes = { project: [] };
