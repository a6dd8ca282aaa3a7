import { Group, Modal, Stack, Text } from "@mantine/core";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Facts } from "@/components/Facts";
import { IconButton } from "@/components/IconButton";
import type { Gallery } from "@/features/images/api/gallery";
import type { Browsing } from "@/features/images/useBrowsing";
import type { Labelling } from "@/features/images/useLabelling";
import { useFormat } from "@/lib/useFormat";

import { ClassName } from "./ClassName";
import styles from "./Gallery.module.css";

const SMALL = 160;

interface Props {
  /** The version's, in the API. */
  address: string;
  gallery: Gallery;
  browsing: Browsing;
  labelling?: Labelling;
}

export function LargeView({ address, gallery, browsing, labelling }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const image = browsing.current;
  return (
    <Modal
      opened={browsing.large && gallery.items.length > 0}
      size={900}
      title={image?.path ?? t("common.loading")}
      styles={{ title: { overflowWrap: "anywhere" } }}
      closeButtonProps={{ "aria-label": t("common.close") }}
      onClose={() => browsing.setLarge(false)}
      onKeyDown={(event) => !labelling && browsing.onKey(event) && event.preventDefault()}
    >
      <Stack gap="sm" tabIndex={-1} data-autofocus style={{ outline: "none" }}>
        {image ? (
          <img
            key={image.position}
            className={styles.large}
            src={`${address}/images/${image.position}`}
            alt={image.path}
            data-small={Math.max(image.width, image.height) <= SMALL || undefined}
          />
        ) : (
          <div className={styles.large} />
        )}
        <Group wrap="nowrap">
          {image && <ClassName id={labelling?.labelOf(image.position) ?? image.label} classes={gallery.classes} />}
          <Text component="div" c="dimmed" flex={1}>
            {image && (
              <Facts>
                {image.split}
                {`${image.width} × ${image.height}`}
                {`${image.format}, ${image.mode}`}
                {format.bytes(image.size)}
              </Facts>
            )}
          </Text>
          <Group gap={4} wrap="nowrap">
            <IconButton icon={IconChevronLeft} label={t("images.previous")} onClick={() => browsing.step(-1)} />
            <IconButton icon={IconChevronRight} label={t("images.next")} onClick={() => browsing.step(1)} />
          </Group>
        </Group>
        {labelling && (
          <Text size="xs" c="dimmed" lineClamp={2}>
            {gallery.classes
              .slice(0, 9)
              .map(({ name }, index) => `${index + 1}\u00a0${name}`)
              .join("  ·  ")}
          </Text>
        )}
      </Stack>
    </Modal>
  );
}
