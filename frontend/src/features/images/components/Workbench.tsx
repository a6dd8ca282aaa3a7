import { Group, Kbd, Paper, Text } from "@mantine/core";
import { useRef } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { type Draft, useDraftGallery } from "@/features/images/api/drafts";
import { versionAddress } from "@/features/images/api/gallery";
import { useBrowsing } from "@/features/images/useBrowsing";
import { useLabelling } from "@/features/images/useLabelling";
import { useLabellingKeys } from "@/features/images/useLabellingKeys";
import { useView, type View } from "@/features/images/useView";

import { AddClass, ClassMenu } from "./ClassEditing";
import { GalleryFrame } from "./GalleryFrame";
import { SelectionBar } from "./SelectionBar";

const KEYS = [
  ["1–9", "label"],
  ["0", "unlabel"],
  ["C", "choose"],
  ["← →", "move"],
  ["Space", "select"],
  ["Shift", "range"],
  ["Enter", "enlarge"],
  ["U", "undo"],
] as const;

/** The gallery of a draft, with the means to label it. */
export function Workbench({ draft }: { draft: Draft }) {
  const { t } = useTranslation();
  const view = useView();
  const query = useDraftGallery(draft, view.query);
  return (
    <>
      <Group gap="md" style={{ rowGap: 4 }}>
        {KEYS.map(([key, action]) => (
          <Text key={key} size="xs" c="dimmed">
            <Kbd size="xs">{key}</Kbd> {t(`images.keys.${action}`)}
          </Text>
        ))}
      </Group>
      <Paper withBorder>
        <Loaded query={query}>{(gallery) => <Labeller draft={draft} gallery={gallery} view={view} />}</Loaded>
      </Paper>
    </>
  );
}

interface Props {
  draft: Draft;
  gallery: Schemas["DraftGalleryOut"] & { asked: string };
  view: View;
}

function Labeller({ draft, gallery, view }: Props) {
  const stale = gallery.asked !== JSON.stringify(view.query);
  const browsing = useBrowsing(view, gallery, stale);
  const labelling = useLabelling(draft, gallery, view, browsing, stale);
  const chooser = useRef<HTMLInputElement>(null);
  useLabellingKeys(gallery, browsing, labelling, () => chooser.current?.focus());
  return (
    <GalleryFrame
      address={versionAddress(draft.dataset_id, draft.base)}
      {...{ gallery, stale, view, browsing, labelling }}
      classTools={{
        beside: (one) => <ClassMenu draftId={draft.id} one={one} />,
        below: <AddClass draftId={draft.id} />,
      }}
      bar={
        <SelectionBar
          {...{ gallery, labelling, chooser }}
          canUndo={draft.can_undo}
          onDone={() => browsing.grid.current?.focus({ preventScroll: true })}
        />
      }
    />
  );
}
