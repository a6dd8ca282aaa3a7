import { Anchor, Box, Button, Group, Indicator, Popover, ScrollArea, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconBell } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { IconButton } from "@/components/IconButton";
import { Loaded } from "@/components/Loaded";
import { useMarkRead, useNotices } from "@/features/notices/api/notices";
import { paths } from "@/lib/paths";

import { NoticeItem } from "./NoticeItem";

const LATEST = { limit: 8 };

export function Bell() {
  const { t } = useTranslation();
  const [opened, { toggle, close }] = useDisclosure();
  const notices = useNotices(LATEST);
  const markRead = useMarkRead();
  const unread = notices.data?.unread ?? 0;
  return (
    <Indicator label={unread > 99 ? "99+" : unread} disabled={!unread} color="red.8" size={15} offset={4} zIndex={1}>
      <Popover opened={opened} onDismiss={close} position="right-start" width={400} shadow="md" trapFocus returnFocus>
        <Popover.Target>
          <IconButton
            icon={IconBell}
            display="flex"
            label={unread ? t("notices.unread", { number: unread }) : t("notices.title")}
            onClick={() => {
              if (!opened) void notices.refetch();
              toggle();
            }}
          />
        </Popover.Target>
        <Popover.Dropdown p={0}>
          <Group justify="space-between" px="md" h={44} style={{ borderBottom: "1px solid var(--line)" }}>
            <Text fw={600}>{t("notices.title")}</Text>
            {unread > 0 && (
              <Button variant="subtle" size="compact-xs" onClick={() => markRead.mutate(null)}>
                {t("notices.markAllRead")}
              </Button>
            )}
          </Group>
          <Loaded query={notices}>
            {({ items }) => (
              <ScrollArea.Autosize mah="min(460px, 65vh)">
                <Stack p="md">
                  {items.map((notice) => (
                    <NoticeItem key={notice.id} notice={notice} lines={3} onOpen={close} />
                  ))}
                  {!items.length && <Text c="dimmed">{t("notices.emptyText")}</Text>}
                </Stack>
              </ScrollArea.Autosize>
            )}
          </Loaded>
          <Box px="md" py="xs" style={{ borderTop: "1px solid var(--line)" }}>
            <Anchor component={Link} to={paths.notices} size="xs" onClick={close}>
              {t("notices.all")}
            </Anchor>
          </Box>
        </Popover.Dropdown>
      </Popover>
    </Indicator>
  );
}
