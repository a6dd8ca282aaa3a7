import { AllNotebooksPage } from "@/features/notebooks/pages/AllNotebooksPage";
import { EditNotebookPage } from "@/features/notebooks/pages/EditNotebookPage";
import { GitPage } from "@/features/notebooks/pages/GitPage";
import { NewNotebookPage } from "@/features/notebooks/pages/NewNotebookPage";
import { NotebookPage } from "@/features/notebooks/pages/NotebookPage";
import { NotebooksPage } from "@/features/notebooks/pages/NotebooksPage";
import { OpenNotebookPage } from "@/features/notebooks/pages/OpenNotebookPage";
import { paths } from "@/lib/paths";

import type { Routes } from "./routes";

export const notebooks: Routes = {
  user: [{ path: paths.git, Component: GitPage }],
  admin: [{ path: paths.allNotebooks, Component: AllNotebooksPage }],
  project: [
    { path: "notebooks", element: <NotebooksPage tab="notebooks" /> },
    { path: "notebooks/shared", element: <NotebooksPage tab="sharedFolder" /> },
    { path: "notebooks/new", Component: NewNotebookPage },
    { path: "notebooks/:notebookId", Component: NotebookPage },
    { path: "notebooks/:notebookId/edit", Component: EditNotebookPage },
    { path: "notebooks/:notebookId/open", Component: OpenNotebookPage },
  ],
};
