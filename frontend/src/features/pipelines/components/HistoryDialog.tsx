import { Button, Group, Modal, NavLink, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { useCatalogue } from "@/features/catalogue/api/catalogue";
import { type Revision, useRevision, useRevisions } from "@/features/pipelines/api/history";
import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";
import { useFormat } from "@/lib/useFormat";

import classes from "./editor.module.css";
import { RevisionView } from "./RevisionView";

const ALL = 200;

function useSummary(): (revision: Revision) => string {
  const { t } = useTranslation();
  const titles = new Map(useCatalogue().data?.components.map(({ name, title }) => [name, title]));
  return ({ changes, restored_from }) => {
    if (restored_from) return t("history.restored", { number: restored_from });
    if (!changes) return t("history.first");
    const nodes = (["added", "removed", "edited"] as const).flatMap((kind) => {
      const { count, first } = changes[kind];
      const names = first.map(({ label, component }) => label || (titles.get(component) ?? component));
      if (count > first.length) names.push(`+${count - first.length}`);
      return count ? t(`history.${kind}`, { names: names.join(", ") }) : [];
    });
    return [...nodes, ...changes.other.map((aspect) => t(`history.other.${aspect}`))].join(" · ") || t("history.same");
  };
}

/** The pipeline's saved states, each drawn beside how it differs from the canvas. */
export function HistoryDialog({ draft, onClose }: { draft: PipelineDraft; onClose: () => void }) {
  const { t } = useTranslation();
  const format = useFormat();
  const summary = useSummary();
  const revisions = useRevisions(draft.id, ALL, draft.flush);
  const [picked, pick] = useState<number>();
  const newest = revisions.data?.items[0]?.number;
  const number = picked ?? newest;
  const revision = useRevision(draft.id, number);
  const restore = useMutation({
    mutationFn: draft.restore,
    onSuccess: onClose,
    onError: () => revisions.refetch(),
    meta: { inlineError: true },
  });
  const conflict = draft.status === "conflict";

  const row = (one: Revision) => (
    <NavLink
      key={one.number}
      component="button"
      active={one.number === number}
      aria-pressed={one.number === number}
      label={format.dateTime(one.saved_at)}
      description={
        <>
          {[t("history.number", { number: one.number }), one.author, one.number === newest && t("history.newest")]
            .filter(Boolean)
            .join(" · ")}
          <br />
          {summary(one)}
        </>
      }
      styles={{ label: { fontSize: 13, fontWeight: 560 }, description: { overflowWrap: "anywhere" } }}
      onClick={() => pick(one.number)}
    />
  );

  return (
    <Modal
      opened
      size={1100}
      className="nokey"
      title={t("history.title")}
      closeButtonProps={{ "aria-label": t("common.close") }}
      onClose={onClose}
    >
      <Loaded query={revisions}>
        {({ items }) => (
          <Stack gap="sm">
            <div className={classes.revisions}>
              <div role="group" aria-label={t("history.list")}>
                {items.map(row)}
              </div>
              <Loaded query={revision}>
                {(shown) => <RevisionView key={shown.number} graph={shown.graph} now={draft.document.graph} />}
              </Loaded>
            </div>
            <ErrorNote error={restore.error} />
            <ForMembers>
              <Group wrap="nowrap">
                <Text size="xs" c="dimmed" flex={1}>
                  {t(conflict ? "history.settleFirst" : "history.restoreText")}
                </Text>
                <Button
                  disabled={conflict || number === newest}
                  loading={restore.isPending}
                  onClick={() => number && restore.mutate(number)}
                >
                  {t("history.restore")}
                </Button>
              </Group>
            </ForMembers>
          </Stack>
        )}
      </Loaded>
    </Modal>
  );
}
