import { Anchor, Box, Group, Text, ThemeIcon } from "@mantine/core";
import {
  IconAlertCircle,
  IconArrowBackUp,
  IconChartHistogram,
  IconCheck,
  IconCoin,
  IconPlayerPause,
  IconNotebook,
  IconZzz,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { IconButton } from "@/components/IconButton";
import { TimeAgo } from "@/components/TimeAgo";
import { type Notice, useMarkRead } from "@/features/notices/api/notices";

const LOOKS = {
  failure: { color: "red", Picture: IconAlertCircle },
  preemption: { color: "grape", Picture: IconPlayerPause },
  budget: { color: "orange", Picture: IconCoin },
  drift: { color: "orange", Picture: IconChartHistogram },
  rollback: { color: "red", Picture: IconArrowBackUp },
  hang: { color: "orange", Picture: IconZzz },
  notebook: { color: "orange", Picture: IconNotebook },
};

interface Props {
  notice: Notice;
  /** The most lines of its text to show. */
  lines?: number;
  onOpen?: () => void;
}

export function NoticeItem({ notice, lines, onOpen }: Props) {
  const { t } = useTranslation();
  const markRead = useMarkRead();
  const { color, Picture } = LOOKS[notice.kind];
  const unread = !notice.read_at;
  return (
    <Group wrap="nowrap" align="flex-start" gap="sm">
      <ThemeIcon variant="light" color={unread ? color : "gray"} radius="xl" mt={2}>
        <Picture size={16} />
      </ThemeIcon>
      <Box flex={1} miw={0} style={{ overflowWrap: "anywhere" }}>
        <Anchor
          component={Link}
          to={notice.link}
          c={unread ? undefined : "inherit"}
          fw={unread ? 600 : 480}
          onClick={() => {
            if (unread) markRead.mutate([notice.id]);
            onOpen?.();
          }}
        >
          {notice.title}
        </Anchor>
        <Text size="xs" lineClamp={lines} style={{ whiteSpace: "pre-line" }}>
          {notice.text}
        </Text>
        <Text size="xs" c="dimmed" mt={2}>
          <TimeAgo time={notice.created_at} />
        </Text>
      </Box>
      {unread && (
        <IconButton icon={IconCheck} label={t("notices.markRead")} onClick={() => markRead.mutate([notice.id])} />
      )}
    </Group>
  );
}
