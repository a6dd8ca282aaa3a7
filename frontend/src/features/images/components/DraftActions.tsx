import { Button, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { type Draft, useDiscard, usePublish } from "@/features/images/api/drafts";
import { useProjectPaths } from "@/lib/route";

function PublishDialog({ draft, onClose }: { draft: Draft; onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const publish = usePublish(draft.id, (number) => void navigate(to.dataset(draft.dataset_id, number)));
  return (
    <FormDialog
      title={t("images.publishTitle")}
      submit={t("images.publish")}
      request={publish}
      onSubmit={() => publish.mutate(draft.revision)}
      onClose={onClose}
    >
      <Text>
        {t("images.changed", { count: draft.changed })} · {t("images.editors", { names: draft.editors.join(", ") })}
      </Text>
      <Text c="dimmed">{t("images.publishText", { number: draft.latest })}</Text>
    </FormDialog>
  );
}

export function DraftActions({ draft }: { draft: Draft }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const discard = useDiscard(draft.id, () => void navigate(to.dataset(draft.dataset_id)));
  const changed = draft.changed > 0 || draft.classes_changed;

  function ask() {
    const onConfirm = () => discard.mutate(draft.revision);
    if (!changed) return onConfirm();
    const text = t("images.discardText", { names: draft.editors.join(", ") });
    confirm({ title: t("images.discardTitle"), text, action: t("images.discard"), onConfirm });
  }

  return (
    <>
      <Button variant="default" loading={discard.isPending} onClick={ask}>
        {t("images.discard")}
      </Button>
      <DialogButton disabled={!changed} dialog={(close) => <PublishDialog draft={draft} onClose={close} />}>
        {t("images.publish")}
      </DialogButton>
    </>
  );
}
