import { Box, Combobox, Group, Paper, Portal, Text, TextInput, useCombobox } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import type { XYPosition } from "@xyflow/react";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";

import { Emblem, type Look } from "./Card";
import classes from "./palette.module.css";
import { search, type Searchable } from "./search";

const WIDTH = 320;
const HEIGHT = 360;
const LISTED = 100;

export interface Option extends Searchable {
  look: Look;
  onPick: () => void;
}

export interface Offer {
  title: string;
  /** The middle of the list's top edge, on the screen. */
  at: XYPosition;
  options: Option[];
  /** What to say when there are no options at all. */
  none?: string;
}

/** A short searchable list that opens at a point on the canvas. */
export function QuickPick({ offer: { title, at, options, none }, onClose }: { offer: Offer; onClose: () => void }) {
  const { t } = useTranslation();
  const [text, setText] = useState("");
  const [opener] = useState(document.activeElement as HTMLElement | null);
  const combobox = useCombobox({ opened: true });
  const { selectFirstOption } = combobox;
  const found = search(options, text).slice(0, LISTED);
  useEffect(() => void selectFirstOption(), [text, selectFirstOption]);

  function close() {
    onClose();
    opener?.focus({ preventScroll: true });
  }

  const left = Math.max(8, Math.min(at.x - WIDTH / 2, innerWidth - WIDTH - 8));
  const top = Math.max(8, Math.min(at.y, innerHeight - HEIGHT - 8));
  return (
    <Portal>
      <Box
        pos="fixed"
        inset={0}
        style={{ zIndex: 200 }}
        onPointerDown={(event) => event.target === event.currentTarget && close()}
      >
        <Paper
          role="dialog"
          aria-label={title}
          className="nokey"
          withBorder
          shadow="lg"
          pos="absolute"
          p={6}
          w={WIDTH}
          style={{ left, top }}
        >
          <Text size="xs" fw={560} c="dimmed" px={4} pb={6} truncate>
            {title}
          </Text>
          <Combobox
            store={combobox}
            onOptionSubmit={(index) => {
              close();
              found[Number(index)]?.onPick();
            }}
          >
            <Combobox.EventsTarget>
              <TextInput
                autoFocus
                size="xs"
                aria-label={t("flow.search")}
                leftSection={<IconSearch size={14} />}
                value={text}
                onChange={({ target }) => setText(target.value)}
                onKeyDown={(event) => {
                  if (event.key === "Tab") event.preventDefault();
                  if (event.key === "Escape") close();
                }}
              />
            </Combobox.EventsTarget>
            <Combobox.Options mt={6} mah={HEIGHT - 80} style={{ overflowY: "auto" }}>
              {found.map(({ title, description, look }, index) => (
                <Combobox.Option
                  key={index}
                  value={String(index)}
                  aria-label={title}
                  className={classes.option}
                  px={6}
                  py={4}
                >
                  <Group gap={8} wrap="nowrap">
                    <Emblem look={look} size={26} />
                    <Box miw={0}>
                      <Text fz={13} fw={560} lh={1.3} truncate>
                        {title}
                      </Text>
                      <Text fz={11.5} c="dimmed" lh={1.3} truncate>
                        {description}
                      </Text>
                    </Box>
                  </Group>
                </Combobox.Option>
              ))}
              {found.length === 0 && (
                <Text size="xs" c="dimmed" p={6}>
                  {(options.length === 0 && none) || t("list.noMatch")}
                </Text>
              )}
            </Combobox.Options>
          </Combobox>
        </Paper>
      </Box>
    </Portal>
  );
}
