import type { Routes } from "./routes";

export const connections: Routes = {};
