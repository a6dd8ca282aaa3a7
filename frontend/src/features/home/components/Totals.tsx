import { Group, Paper, SimpleGrid, Text } from "@mantine/core";
import { IconBroadcast, IconCube, IconDatabase, IconPlayerPlay, IconSitemap } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import type { Overview } from "@/features/home/useOverview";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

const KINDS = [
  ["datasets", IconDatabase],
  ["pipelines", IconSitemap],
  ["runs", IconPlayerPlay],
  ["models", IconCube],
  ["endpoints", IconBroadcast],
] as const;

export function Totals({ overview }: { overview: Overview }) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  return (
    <SimpleGrid cols={KINDS.length}>
      {KINDS.map(([kind, Picture]) => (
        <Paper key={kind} component={Link} to={to[kind]} withBorder p="md" c="inherit">
          <Group justify="space-between" c="dimmed">
            <Text fw={520}>{t(`nav.${kind}`)}</Text>
            <Picture size={18} stroke={1.6} />
          </Group>
          <Text fz={28} fw={640} lh={1.3} mt={4}>
            {format.count(overview[kind].count)}
          </Text>
        </Paper>
      ))}
    </SimpleGrid>
  );
}
