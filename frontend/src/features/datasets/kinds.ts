import type { ComponentType } from "react";

import type { Schemas } from "@/api/client";

export type Options = Record<string, unknown>;

export interface VersionProps {
  dataset: Schemas["DatasetDetail"];
  version: Schemas["DatasetVersionOut"];
}

export interface PreviewProps {
  /** What the kind's reader gave as its preview. */
  preview: Record<string, unknown>;
  options: Options;
  onChange: (options: Options) => void;
}

/** What another feature adds for its kind of dataset. The page's heading, versions, uses and deleting are shared. */
export interface KindViews {
  /** The first tab of a version's page. */
  Contents: ComponentType<VersionProps>;
  /** Its second tab. */
  Profile: ComponentType<VersionProps>;
  /** The first item of the menu of downloads. */
  Download?: ComponentType<VersionProps>;
  /** Stands in the heading in place of the counts of rows and columns. */
  Size?: ComponentType<VersionProps>;
  /** Buttons in the heading. */
  Actions?: ComponentType<VersionProps>;
  /** Shown on the upload page, before the user confirms. */
  Preview?: ComponentType<PreviewProps>;
}

/** By `Dataset.kind`. */
export type Kinds = Partial<Record<string, KindViews>>;
