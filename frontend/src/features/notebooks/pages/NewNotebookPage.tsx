import { useTranslation } from "react-i18next";
import { useNavigate, useSearchParams } from "react-router";

import { Page } from "@/components/Page";
import { type Notebook, useCreateNotebook } from "@/features/notebooks/api/notebooks";
import { SettingsForm } from "@/features/notebooks/components/form/SettingsForm";
import { Obstacles } from "@/features/notebooks/components/Obstacles";
import { BLANK, startRequest } from "@/features/notebooks/draft";
import { parseSource } from "@/features/notebooks/sources";
import { useCanStart } from "@/features/notebooks/useCanStart";
import { useEnter } from "@/features/notebooks/useEnter";
import { useProjectId, useProjectPaths } from "@/lib/route";

/** With `?from=`, the notebook opens at a file that loads that dataset, run or pipeline. */
export function NewNotebookPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const enter = useEnter();
  const source = parseSource(useSearchParams()[0].get("from"));
  const create = useCreateNotebook(useProjectId());

  async function created(notebook: Notebook) {
    // Going back from JupyterLab then leads to the notebook, and not to a form that would make another.
    await navigate(to.notebook(notebook.id), { replace: true });
    await enter(notebook, source);
  }

  return (
    <Page
      title={t("notebooks.new")}
      parent={{ label: t("nav.notebooks"), to: to.notebooks }}
      description={source ? t(`notebooks.opening.about.${source.kind}`) : t("notebooks.form.text")}
    >
      <Obstacles />
      <SettingsForm
        initial={BLANK}
        submit={t("notebooks.start")}
        back={to.notebooks}
        request={create}
        disabled={!useCanStart()}
        onSubmit={(draft, size) =>
          create.mutate(startRequest(draft, size), { onSuccess: (notebook) => void created(notebook) })
        }
      />
    </Page>
  );
}
