import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { type Notebook, useChangeNotebook, useNotebook } from "@/features/notebooks/api/notebooks";
import { SettingsForm } from "@/features/notebooks/components/form/SettingsForm";
import { NotYours } from "@/features/notebooks/components/NotYours";
import { changesTo, draftOf } from "@/features/notebooks/draft";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function EditNotebookPage() {
  return (
    <Loaded query={useNotebook(useRouteParam("notebookId"))} page>
      {(notebook) => <Editor key={notebook.id} notebook={notebook} />}
    </Loaded>
  );
}

function Editor({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const page = useProjectPaths().notebook(notebook.id);
  const navigate = useNavigate();
  const change = useChangeNotebook(notebook.id);
  return (
    <Page
      title={t("notebooks.form.editTitle")}
      parent={{ label: notebook.name, to: page }}
      description={t("notebooks.form.editText")}
    >
      {notebook.mine ? (
        <SettingsForm
          initial={draftOf(notebook)}
          submit={t("notebooks.save")}
          back={page}
          request={change}
          onSubmit={(draft, size) =>
            change.mutate(changesTo(notebook, draft, size), { onSuccess: () => void navigate(page) })
          }
        />
      ) : (
        <NotYours owner={notebook.owner} />
      )}
    </Page>
  );
}
