import { Stack, Text, UnstyledButton } from "@mantine/core";

import { Emblem, type Look } from "./Card";
import classes from "./flow.module.css";

export const DRAG_TYPE = "application/x-modelyard-palette";

export interface PaletteItem {
  name: string;
  title: string;
  description: string;
  group: string;
  look: Look;
}

interface Props {
  items: PaletteItem[];
  hint: string;
  /** A click or Enter adds an item without dragging it. */
  onPick: (name: string) => void;
}

export function Palette({ items, hint, onPick }: Props) {
  const groups = [...new Set(items.map((item) => item.group))];
  return (
    <Stack p="sm" gap="md" flex={1}>
      {groups.map((group) => (
        <Stack key={group} role="group" aria-label={group} gap={6}>
          <Text size="xs" fw={560} c="dimmed">
            {group}
          </Text>
          {items
            .filter((item) => item.group === group)
            .map(({ name, title, description, look }) => (
              <UnstyledButton
                key={name}
                className={classes.paletteItem}
                title={description}
                draggable
                onDragStart={({ dataTransfer }) => {
                  dataTransfer.setData(DRAG_TYPE, name);
                  dataTransfer.effectAllowed = "copy";
                }}
                onClick={() => onPick(name)}
              >
                <Emblem look={look} size={26} />
                {title}
              </UnstyledButton>
            ))}
        </Stack>
      ))}
      <Text size="xs" c="dimmed" mt="auto">
        {hint}
      </Text>
    </Stack>
  );
}
