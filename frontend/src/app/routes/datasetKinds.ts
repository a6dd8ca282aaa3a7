import type { Kinds } from "@/features/datasets/kinds";
import { imageViews } from "@/features/images/views";

/** The kinds of dataset besides tables. Their features depend on the datasets feature, so they are plugged in here. */
export const datasetKinds: Kinds = { images: imageViews, arrays: imageViews };
