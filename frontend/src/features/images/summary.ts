import type { Schemas } from "@/api/client";

/** What the reader of images adds to a version. */
export function summaryOf(version: Schemas["DatasetVersionOut"]) {
  return version.summary as { images: number; classes: number; unlabelled: number; arrays: number; bytes: number };
}
