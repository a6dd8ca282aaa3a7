import { Alert, Badge, Button, Paper } from "@mantine/core";
import { IconInfoCircle, IconTags } from "@tabler/icons-react";
import { useIsMutating } from "@tanstack/react-query";
import { useEffect } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Facts } from "@/components/Facts";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { useDataset } from "@/features/datasets/api/datasets";
import { type Draft, useDraft, useStartDraft } from "@/features/images/api/drafts";
import { DraftActions } from "@/features/images/components/DraftActions";
import { Workbench } from "@/features/images/components/Workbench";
import { useCanEdit } from "@/lib/project";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function LabellingPage() {
  const datasetId = useRouteParam("datasetId");
  const [dataset, draft] = [useDataset(datasetId), useDraft(datasetId, { watch: true })];
  return (
    <Loaded query={dataset} page>
      {({ name }) => (
        <Loaded query={draft} page>
          {(current) => <Labelling datasetId={datasetId} name={name} draft={current} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function Labelling({ datasetId, name, draft: shared }: { datasetId: string; name: string; draft: Draft | null }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const start = useStartDraft(datasetId);
  const canEdit = useCanEdit();
  const draft = canEdit ? shared : null;
  const saving = useIsMutating() > 0;
  useEffect(() => {
    if (!saving) return;
    const warn = (event: Event) => event.preventDefault();
    window.addEventListener("beforeunload", warn);
    return () => window.removeEventListener("beforeunload", warn);
  }, [saving]);

  return (
    <Page
      title={t("images.labelTitle", { name })}
      parent={{ label: name, to: to.dataset(datasetId) }}
      badge={draft && <Badge color="yellow">{t("images.draft")}</Badge>}
      description={
        draft && (
          <Facts>
            {t("common.versionNumber", { number: draft.base })}
            {t("images.changed", { count: draft.changed })}
            {draft.editors.length > 0 && t("images.editors", { names: draft.editors.join(", ") })}
            {t(saving ? "images.saving" : "images.saved")}
          </Facts>
        )
      }
      actions={draft && <DraftActions draft={draft} />}
    >
      {draft && draft.latest !== draft.base && (
        <Alert icon={<IconInfoCircle size={18} />} p="sm" role="status">
          {t("images.behind", { base: draft.base, latest: draft.latest })}
        </Alert>
      )}
      {draft ? (
        <Workbench key={draft.id} draft={draft} />
      ) : (
        <Paper withBorder>
          <Empty
            icon={IconTags}
            title={t("images.noDraft")}
            text={t(canEdit ? "images.noDraftText" : "images.forMembers")}
          >
            <ForMembers>
              <Button loading={start.isPending} onClick={() => start.mutate()}>
                {t("images.label")}
              </Button>
            </ForMembers>
          </Empty>
        </Paper>
      )}
    </Page>
  );
}
