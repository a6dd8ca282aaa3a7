import type { Routes } from "./routes";

export const tracking: Routes = { project: [] };
