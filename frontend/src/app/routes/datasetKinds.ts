import type { Kinds } from "@/features/datasets/kinds";

/** The kinds of dataset besides tables. Their features depend on the datasets feature, so they are plugged in here. */
export const datasetKinds: Kinds = {};
