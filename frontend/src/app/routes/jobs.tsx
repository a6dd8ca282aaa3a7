import type { Routes } from "./routes";

export const jobs: Routes = {};
