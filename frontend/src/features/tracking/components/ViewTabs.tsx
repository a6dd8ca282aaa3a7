import { Tabs, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type en from "@/i18n/en/tracking.json";
import { useParameters } from "@/lib/choice";
import { useFormat } from "@/lib/useFormat";

type Name = keyof typeof en.tracking.tabs;

export interface View {
  name: Name;
  count?: number;
  content: ReactNode;
}

/** Tabs of which the open one is kept in the address. `forgets` are the parameters that belong to one tab only. */
export function ViewTabs({ views, forgets = [] }: { views: [View, ...View[]]; forgets?: string[] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const [params, update] = useParameters();
  const open = views.find(({ name }) => name === params.get("view")) ?? views[0];
  const forgotten = Object.fromEntries(forgets.map((name) => [name, null]));
  return (
    <Tabs value={open.name} onChange={(name) => update({ ...forgotten, view: name === views[0].name ? null : name })}>
      <Tabs.List>
        {views.map(({ name, count }) => (
          <Tabs.Tab
            key={name}
            value={name}
            rightSection={
              count ? (
                <Text span size="xs" c="dimmed">
                  {format.count(count)}
                </Text>
              ) : undefined
            }
          >
            {t(`tracking.tabs.${name}`)}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel key={open.name} value={open.name} pt="md">
        {open.content}
      </Tabs.Panel>
    </Tabs>
  );
}
