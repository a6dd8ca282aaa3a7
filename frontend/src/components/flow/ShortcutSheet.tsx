import { Group, Kbd, Modal, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useDisclosure, useOs } from "@mantine/hooks";
import { IconKeyboard } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { IconButton } from "@/components/IconButton";

import { useShortcuts } from "./useShortcuts";

/** `keys` are joined by spaces, and `Mod` stands for Ctrl or ⌘. */
export interface Shortcut {
  section: "build" | "edit" | "navigate" | "run";
  keys: string;
  text: string;
}

const SECTIONS = ["build", "edit", "navigate", "run"] as const;

const COMMON = [
  ["build", "/", "search"],
  ["build", "L", "arrange"],
  ["edit", "Mod Z", "undo"],
  ["edit", "Mod Shift Z", "redo"],
  ["edit", "Mod C", "copy"],
  ["edit", "Mod X", "cut"],
  ["edit", "Mod V", "paste"],
  ["edit", "Mod D", "duplicate"],
  ["edit", "Delete", "delete"],
  ["edit", "←↑↓→", "move"],
  ["navigate", "Alt ←↑↓→", "neighbour"],
  ["navigate", "Mod A", "all"],
  ["navigate", "Mod", "toggle"],
  ["navigate", "Shift", "box"],
  ["navigate", "Esc", "none"],
  ["navigate", "F", "fit"],
  ["navigate", "+ −", "zoom"],
] as const;

/** A button, and the key `?`, that list the keys of every canvas, `without` one, and `more` of this one. */
export function ShortcutSheet({ more = [], without }: { more?: Shortcut[]; without?: (typeof COMMON)[number][2] }) {
  const { t } = useTranslation();
  const [opened, { open, close }] = useDisclosure();
  const mod = useOs() === "macos" ? "⌘" : "Ctrl";
  useShortcuts({ "?": open });
  const all = [
    ...COMMON.filter(([, , name]) => name !== without).map(([section, keys, name]) => ({
      section,
      keys,
      text: t(`flow.keys.${name}`),
    })),
    ...more,
  ];
  return (
    <>
      <IconButton icon={IconKeyboard} label={t("flow.shortcuts")} onClick={open} />
      <Modal
        opened={opened}
        size={820}
        className="nokey"
        title={t("flow.shortcuts")}
        closeButtonProps={{ "aria-label": t("common.close") }}
        onClose={close}
      >
        <SimpleGrid cols={2} spacing={40} verticalSpacing="lg">
          {SECTIONS.filter((section) => all.some((one) => one.section === section)).map((section) => (
            <Stack key={section} gap={5}>
              <Title order={3}>{t(`flow.sections.${section}`)}</Title>
              {all
                .filter((one) => one.section === section)
                .map(({ keys, text }) => (
                  <Group key={keys} gap={3} wrap="nowrap">
                    <Text flex={1}>{text}</Text>
                    {keys.split(" ").map((key) => (
                      <Kbd key={key} size="xs">
                        {key === "Mod" ? mod : key}
                      </Kbd>
                    ))}
                  </Group>
                ))}
            </Stack>
          ))}
        </SimpleGrid>
      </Modal>
    </>
  );
}
