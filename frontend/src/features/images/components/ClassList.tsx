import { Kbd, Text, TextInput, UnstyledButton } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { type Gallery, UNLABELLED } from "@/features/images/api/gallery";
import type { View } from "@/features/images/useView";
import { useFormat } from "@/lib/useFormat";

import { ClassDot } from "./ClassName";
import styles from "./Gallery.module.css";

const SEARCHED_FROM = 16;
const MOST_SHOWN = 200;

export interface ClassTools {
  beside: (one: Schemas["ClassOut"]) => ReactNode;
  below: ReactNode;
}

/** The classes with their counts, as a filter. With `tools`, the first nine show their keys. */
export function ClassList({ gallery, view, tools }: { gallery: Gallery; view: View; tools?: ClassTools }) {
  const { t } = useTranslation();
  const format = useFormat();
  const [search, setSearch] = useState("");
  const found = gallery.classes.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  const total = gallery.classes.reduce((sum, one) => sum + one.count, gallery.unlabelled);

  const row = (id: number | undefined, name: string, count: number, key?: number, beside?: ReactNode) => (
    <div key={id ?? "all"} className={styles.class} data-active={id === view.filter.label || undefined}>
      <UnstyledButton aria-pressed={id === view.filter.label} title={name} onClick={() => view.setLabel(id)}>
        {id !== undefined && <ClassDot id={id} />}
        <Text span truncate flex={1}>
          {name}
        </Text>{" "}
        <Text span size="xs" c="dimmed">
          {format.count(count)}
        </Text>
        {tools && key !== undefined && key <= 9 && (
          <Kbd size="xs" aria-hidden>
            {key}
          </Kbd>
        )}
      </UnstyledButton>
      {tools && (beside ?? <span style={{ width: 22 }} />)}
    </div>
  );

  return (
    <div className={styles.side} role="group" aria-label={t("images.classes")}>
      {row(undefined, t("images.all"), total)}
      {(tools || gallery.unlabelled > 0) && row(UNLABELLED, t("images.unlabelled"), gallery.unlabelled, 0)}
      {gallery.classes.length >= SEARCHED_FROM && (
        <TextInput
          size="xs"
          my={6}
          aria-label={t("images.findClass")}
          placeholder={t("images.findClass")}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      <div className={styles.classes}>
        {found
          .slice(0, MOST_SHOWN)
          .map((one) => row(one.id, one.name, one.count, gallery.classes.indexOf(one) + 1, tools?.beside(one)))}
        {found.length > MOST_SHOWN && (
          <Text size="xs" c="dimmed" p={8}>
            {t("images.more", { count: found.length - MOST_SHOWN })}
          </Text>
        )}
      </div>
      {tools?.below}
    </div>
  );
}
