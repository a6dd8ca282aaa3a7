import { Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Column } from "@/components/DataTable";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";

import { isOff, type Notebook } from "./api/notebooks";
import { Outlook } from "./components/Idleness";
import { SizeText } from "./components/Settings";

/** The columns that a project's list and the admins' have in common. */
export function useColumns(): Record<"state" | "owner" | "size" | "used", Column<Notebook>> {
  const { t } = useTranslation();
  return {
    state: {
      title: t("common.state"),
      width: 270,
      cell: ({ state, reason, activity }) => (
        <Stack gap={3} align="flex-start">
          <StateBadge state={state} steady={state === "running" && !activity?.busy} />
          <Text
            size="xs"
            c={activity?.warning ? "var(--mantine-color-orange-light-color)" : "dimmed"}
            lineClamp={2}
            title={reason}
          >
            {activity ? <Outlook activity={activity} /> : reason}
          </Text>
        </Stack>
      ),
    },
    owner: { title: t("notebooks.owner"), cell: ({ owner }) => owner },
    size: {
      title: t("notebooks.size.title"),
      cell: (notebook) => <SizeText hardware={((!isOff(notebook) && notebook.workload) || notebook).hardware} />,
    },
    used: {
      title: t("notebooks.lastUsed"),
      cell: ({ activity, used_at }) =>
        activity?.busy ? t("notebooks.activity.now") : <TimeAgo time={activity?.active_at ?? used_at} />,
    },
  };
}
