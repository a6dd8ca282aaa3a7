import type { KindViews } from "@/features/datasets/kinds";

import { Outline } from "./components/Outline";
import { Actions, Contents, Download, Size, VersionProfile } from "./components/VersionViews";

/** For images and for arrays. */
export const imageViews: KindViews = { Contents, Profile: VersionProfile, Size, Actions, Download, Preview: Outline };
