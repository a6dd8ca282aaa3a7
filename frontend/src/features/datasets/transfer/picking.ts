import type { FileWithPath } from "@mantine/dropzone";

import type { Entry } from "./payload";

/** Makes a file input ask for a folder. React's types do not know this attribute, which every browser has. */
export const FOLDERS = { webkitdirectory: "" };

/** Of files that were dropped or picked. The paths of a folder's files start with its name. */
export function entriesOf(files: FileWithPath[]): Entry[] {
  return files.map((file) => ({
    file,
    path: (file.webkitRelativePath || (file.path ?? file.name)).replace(/^\.?\//, ""),
  }));
}
