import { Button, Menu, Stack, Text } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { Terms } from "@/components/Terms";
import { TimeAgo } from "@/components/TimeAgo";
import { type Notebook, useExtendNotebook } from "@/features/notebooks/api/notebooks";
import { usePolicy } from "@/features/notebooks/api/policy";
import { spansUpTo } from "@/features/notebooks/spans";
import { useWording } from "@/features/notebooks/useWording";
import { useFormat } from "@/lib/useFormat";

type Activity = NonNullable<Notebook["activity"]>;

/** What a running notebook is doing, and when it stops if that does not change. */
export function Outlook({ activity: { busy, stops_in_seconds: seconds, stops_for } }: { activity: Activity }) {
  const { t } = useTranslation();
  const { left } = useWording();
  if (seconds === null) return t("notebooks.activity.busy");
  const text = stops_for === "idle" ? "stopsIfIdle" : busy ? "busyUntil" : "stopsAnyway";
  return t(`notebooks.activity.${text}`, { span: left(seconds) });
}

export function Idleness({ notebook, activity }: { notebook: Notebook; activity: Activity }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { busy, kernels, terminals, active_at, lifetime_ends_at: end } = activity;
  return (
    <Section title={t("notebooks.activity.title")} actions={notebook.mine && <ExtendMenu notebook={notebook} />}>
      <Stack gap="sm">
        <Text fw={560}>
          <Outlook activity={activity} />
        </Text>
        <Terms
          rows={[
            [t("notebooks.lastUsed"), busy ? t("notebooks.activity.now") : <TimeAgo time={active_at} />],
            [t("notebooks.activity.kernels"), kernels],
            [t("notebooks.activity.terminals"), terminals],
            [t("notebooks.activity.latest"), end && format.dateTime(end)],
          ]}
        />
        <Text size="xs" c="dimmed">
          {t("notebooks.activity.text")}
        </Text>
      </Stack>
    </Section>
  );
}

function ExtendMenu({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const { span } = useWording();
  const extend = useExtendNotebook(notebook.id);
  const longest = usePolicy().data?.longest_idle_seconds ?? notebook.idle_seconds;
  const spans = spansUpTo(longest, notebook.idle_seconds).filter((seconds) => seconds >= notebook.idle_seconds);
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <Button variant="default" size="xs" loading={extend.isPending} rightSection={<IconChevronDown size={14} />}>
          {t("notebooks.activity.extend")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{t("notebooks.activity.extendText")}</Menu.Label>
        {spans.map((seconds) => (
          <Menu.Item key={seconds} onClick={() => extend.mutate(seconds)}>
            {span(seconds)}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
