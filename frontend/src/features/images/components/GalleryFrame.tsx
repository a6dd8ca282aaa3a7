import { Group, Pagination, Select, Stack, Text, TextInput } from "@mantine/core";
import { IconPhotoCheck, IconPhotoSearch, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { type Gallery, UNLABELLED } from "@/features/images/api/gallery";
import type { Browsing } from "@/features/images/useBrowsing";
import type { Labelling } from "@/features/images/useLabelling";
import { GALLERY_PAGE, type View } from "@/features/images/useView";

import { ClassList, type ClassTools } from "./ClassList";
import styles from "./Gallery.module.css";
import { Grid } from "./Grid";
import { LargeView } from "./LargeView";

interface Props {
  address: string;
  gallery: Gallery;
  stale: boolean;
  view: View;
  browsing: Browsing;
  labelling?: Labelling;
  classTools?: ClassTools;
  /** Stands between the filters and the images. */
  bar?: ReactNode;
}

/** The classes, the filters, a page of images and the large view. */
export function GalleryFrame({ address, classTools, bar, view, ...shared }: Props) {
  const { t } = useTranslation();
  const { gallery, stale } = shared;
  const pages = Math.max(1, Math.ceil(gallery.count / GALLERY_PAGE));
  // Labelling the last images of the last page, or an old link, leaves the address past the end.
  const turnBack = useEffectEvent(() => view.setPage(pages, true));
  const pastTheEnd = view.page > pages && !stale;
  useEffect(() => {
    if (pastTheEnd) turnBack();
  }, [pastTheEnd]);
  const { offset } = view.query;
  const finished = view.filter.label === UNLABELLED && !view.search;

  return (
    <div className={styles.frame}>
      <ClassList gallery={gallery} view={view} tools={classTools} />
      <Stack gap={0}>
        <Group px="md" py={10} gap="xs">
          <TextInput
            type="search"
            size="xs"
            w={220}
            maxLength={200}
            leftSection={<IconSearch size={14} />}
            aria-label={t("images.search")}
            placeholder={t("images.search")}
            value={view.search}
            onChange={(event) => view.setSearch(event.target.value)}
          />
          {gallery.splits.length > 0 && (
            <Select
              size="xs"
              w={140}
              aria-label={t("images.split")}
              placeholder={t("images.allSplits")}
              clearable
              clearButtonProps={{ "aria-label": t("images.allSplits") }}
              data={gallery.splits}
              value={view.filter.split ?? null}
              onChange={view.setSplit}
            />
          )}
          <Text size="xs" c="dimmed" ml="auto">
            {gallery.items.length > 0 &&
              t("list.range", {
                first: offset + 1,
                last: Math.min(gallery.count, offset + GALLERY_PAGE),
                total: gallery.count,
              })}
          </Text>
        </Group>
        {bar}
        {gallery.count > 0 ? (
          <Grid {...shared} />
        ) : finished ? (
          <Empty icon={IconPhotoCheck} color="teal" title={t("images.allLabelled")} />
        ) : (
          <Empty icon={IconPhotoSearch} title={t("images.noMatch")} text={t("images.noMatchText")} />
        )}
        {pages > 1 && (
          <Group justify="flex-end" px="md" py="xs" mt="auto" style={{ borderTop: "1px solid var(--line)" }}>
            <Pagination
              size="sm"
              total={pages}
              value={view.page}
              onChange={view.setPage}
              getControlProps={(control) => ({ "aria-label": t(control === "next" ? "list.next" : "list.previous") })}
            />
          </Group>
        )}
      </Stack>
      <LargeView address={address} {...shared} />
    </div>
  );
}
