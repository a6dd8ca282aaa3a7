import { Box, Text } from "@mantine/core";
import { useEffect, useId, useRef } from "react";
import { useTranslation } from "react-i18next";

import type { Gallery } from "@/features/images/api/gallery";
import type { Browsing } from "@/features/images/useBrowsing";
import type { Labelling } from "@/features/images/useLabelling";

import { ClassName } from "./ClassName";
import styles from "./Gallery.module.css";

const SMALL = 64;

interface Props {
  gallery: Gallery;
  browsing: Browsing;
  /** With it a click selects, and the page handles the keys. Without, a click opens. */
  labelling?: Labelling;
  stale: boolean;
}

export function Grid({ gallery, browsing: { grid, ...browsing }, labelling, stale }: Props) {
  const { t } = useTranslation();
  const id = useId();
  const current = browsing.current?.position;
  const first = useRef(current);
  useEffect(() => {
    if (current !== first.current) document.getElementById(`${id}-${current}`)?.scrollIntoView({ block: "nearest" });
    first.current = current;
  }, [id, current]);

  function open(position: number) {
    browsing.setCursor({ position });
    browsing.setLarge(true);
  }

  return (
    <div
      ref={grid}
      className={styles.grid}
      role="listbox"
      tabIndex={0}
      aria-label={t("images.gallery")}
      aria-busy={stale}
      aria-multiselectable={labelling && true}
      aria-activedescendant={current === undefined ? undefined : `${id}-${current}`}
      onKeyDown={(event) => !labelling && browsing.onKey(event) && event.preventDefault()}
    >
      {gallery.items.map(({ position, path, label, thumbnail, width, height }) => (
        <div
          key={position}
          id={`${id}-${position}`}
          role="option"
          title={path}
          className={styles.tile}
          aria-selected={labelling?.selected.includes(position) ?? false}
          data-current={position === current || undefined}
          onClick={(event) => (labelling ? labelling.pick(position, event) : open(position))}
          onDoubleClick={() => open(position)}
        >
          <img src={thumbnail} alt="" draggable={false} data-small={Math.max(width, height) <= SMALL || undefined} />
          <Box px={8} py={5}>
            <ClassName id={labelling?.labelOf(position) ?? label} classes={gallery.classes} size="xs" />
            <Text fz={11} c="dimmed" truncate>
              {/\/\d+$/.test(path) ? path : path.split("/").at(-1)}
            </Text>
          </Box>
        </div>
      ))}
    </div>
  );
}
