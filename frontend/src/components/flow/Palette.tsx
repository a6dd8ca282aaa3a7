import { CloseButton, Stack, Text, TextInput, UnstyledButton } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { useTranslation } from "react-i18next";

import { Emblem, type Look } from "./Card";
import classes from "./palette.module.css";
import { search, type Searchable } from "./search";
import { useShortcuts } from "./useShortcuts";

export const DRAG_TYPE = "application/x-modelyard-palette";

export interface PaletteItem extends Searchable {
  name: string;
  group: string;
  look: Look;
}

interface Props {
  items: PaletteItem[];
  hint: string;
  /** A click or Enter adds an item without dragging it. */
  onPick: (name: string) => void;
}

/** A drop target may not read what is being dragged until it is dropped, so the name travels as a type too. */
export const draggedName = (types: readonly string[]): string | undefined =>
  types.find((type) => type.startsWith(`${DRAG_TYPE}.`))?.slice(DRAG_TYPE.length + 1);

export function Palette({ items, hint, onPick }: Props) {
  const { t } = useTranslation();
  const field = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [about, setAbout] = useState<string>();
  const found = search(items, text);
  useShortcuts({ "/": () => field.current?.select() });

  function walk(event: KeyboardEvent<HTMLElement>) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const stops = [
      ...event.currentTarget.querySelectorAll<HTMLElement>("input, [draggable]:not(details:not([open]) *)"),
    ];
    stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
    event.preventDefault();
  }

  function onSearchKey({ key, nativeEvent }: KeyboardEvent) {
    if (nativeEvent.isComposing) return;
    if (key === "Enter" && text.trim() && found[0]) onPick(found[0].name);
    if (key === "Enter" || key === "Escape") setText("");
    if (key === "Escape") field.current?.blur();
  }

  const entry = ({ name, title, description, look }: PaletteItem) => (
    <UnstyledButton
      key={name}
      className={classes.item}
      aria-description={description}
      draggable
      onDragStart={({ dataTransfer }) => {
        dataTransfer.setData(DRAG_TYPE, name);
        dataTransfer.setData(`${DRAG_TYPE}.${name}`, name);
        dataTransfer.effectAllowed = "copy";
      }}
      onPointerEnter={() => setAbout(description)}
      onPointerLeave={() => setAbout(undefined)}
      onFocus={() => setAbout(description)}
      onBlur={() => setAbout(undefined)}
      onClick={() => onPick(name)}
    >
      <Emblem look={look} size={22} />
      {title}
    </UnstyledButton>
  );

  return (
    <Stack gap={0} flex={1} mih={0} onKeyDown={walk}>
      <TextInput
        ref={field}
        m={10}
        mb={4}
        size="xs"
        autoComplete="off"
        aria-label={t("flow.search")}
        placeholder={t("flow.searchHint")}
        leftSection={<IconSearch size={14} />}
        rightSection={text && <CloseButton size="sm" aria-label={t("fields.clear")} onClick={() => setText("")} />}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onSearchKey}
      />
      <div className={classes.list}>
        {text.trim()
          ? found.map(entry)
          : [...new Set(items.map((item) => item.group))].map((group) => (
              <details key={group} open aria-label={group}>
                <summary className={classes.group}>{group}</summary>
                {items.filter((item) => item.group === group).map(entry)}
              </details>
            ))}
        {found.length === 0 && (
          <Text size="xs" c="dimmed" p={6}>
            {t("list.noMatch")}
          </Text>
        )}
      </div>
      <div className={classes.about}>
        <Text size="xs" c="dimmed" lineClamp={4}>
          {about ?? hint}
        </Text>
      </div>
    </Stack>
  );
}
