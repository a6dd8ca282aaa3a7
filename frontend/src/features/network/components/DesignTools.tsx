import { Anchor, Breadcrumbs, Button, Group, Menu, Paper, Text } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { Panel } from "@xyflow/react";
import { useTranslation } from "react-i18next";

import { type Shortcut, ShortcutSheet } from "@/components/flow/ShortcutSheet";
import { ForMembers } from "@/components/ForMembers";
import { readArchitecture } from "@/features/network/architecture";
import type { Design } from "@/features/network/useDesign";
import { useServerText } from "@/i18n/useServerText";

/** The canvas's top left corner: presets for the network, or the way back out of a block. */
export function DesignTools({ design }: { design: Design }) {
  const { t } = useTranslation();
  const shortcuts: Shortcut[] = [
    { section: "build", keys: "Mod G", text: t("network.group") },
    { section: "navigate", keys: "O", text: t("network.open") },
    { section: "navigate", keys: "U", text: t("network.leave") },
  ];
  return (
    <Panel position="top-left">
      <Paper withBorder p={2}>
        <Group role="toolbar" aria-label={t("flow.tools")} gap={0}>
          {design.block ? (
            <Trail design={design} />
          ) : (
            <ForMembers>
              <Presets design={design} />
            </ForMembers>
          )}
          <ShortcutSheet more={shortcuts} without="arrange" />
        </Group>
      </Paper>
    </Panel>
  );
}

function Trail({ design: { entered, path, onOpen } }: { design: Design }) {
  const { t } = useTranslation();
  const names = [t("network.whole"), ...entered.map((block) => block.name)];
  return (
    <Breadcrumbs px={8} fz={13} separatorMargin={6}>
      {names.slice(0, -1).map((name, depth) => (
        <Anchor key={depth} component="button" inherit onClick={() => onOpen(path.slice(0, depth))}>
          {name}
        </Anchor>
      ))}
      <Text inherit fw={600} aria-current="location">
        {names.at(-1)}
      </Text>
    </Breadcrumbs>
  );
}

function Presets({ design: { presets, totals, selection, onChange, specNamed } }: { design: Design }) {
  const { t } = useTranslation();
  const text = useServerText();
  function start(architecture: unknown) {
    selection.set([]);
    onChange(readArchitecture(architecture));
  }
  return (
    <Menu position="bottom-start" width={300}>
      <Menu.Target>
        <Button size="compact-sm" variant="subtle" color="gray" rightSection={<IconChevronDown size={14} />}>
          {t("network.presets")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{t("network.presetsText")}</Menu.Label>
        {presets.map(({ name, title, description, needs, architecture }) => {
          const lacking = Boolean(needs && totals && !totals.columns[needs]?.length);
          return (
            <Menu.Item key={name} disabled={lacking} onClick={() => start(architecture)}>
              <Text fz={13} fw={560}>
                {text(`presets.${name}.title`, title)}
              </Text>
              <Text size="xs" c="dimmed">
                {lacking
                  ? t("network.presetLacks", { layer: specNamed(needs!)?.title })
                  : text(`presets.${name}.description`, description)}
              </Text>
            </Menu.Item>
          );
        })}
        <Menu.Divider />
        <Menu.Item onClick={() => start({})}>{t("network.empty")}</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
