import { useNavigate } from "react-router";

import { projectPaths } from "@/lib/paths";

import type { Notebook } from "./api/notebooks";
import { type Source, sourceText } from "./sources";

/**
 * The router's state after a click on one of our own pages. A notebook's scripts can send the browser to any address,
 * but cannot give it this, so an address alone never makes the page write a file.
 */
export const CLICKED = "clicked";

/** Goes to the page that waits for a notebook, and from there into JupyterLab. */
export function useEnter() {
  const navigate = useNavigate();
  return ({ id, project_id }: Notebook, at?: Source | { path: string }) => {
    const query = at && "kind" in at ? { from: sourceText(at) } : at;
    return navigate(projectPaths(project_id).openNotebook(id, query), { state: CLICKED });
  };
}
