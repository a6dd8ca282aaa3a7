import type { Routes } from "./routes";

export const images: Routes = {};
