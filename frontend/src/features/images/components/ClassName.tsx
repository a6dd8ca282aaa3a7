import { Box, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Gallery } from "@/features/images/api/gallery";

import styles from "./Gallery.module.css";

const COLORS = ["blue", "orange", "teal", "pink", "violet", "lime", "red", "cyan", "yellow", "grape"];

export function ClassDot({ id }: { id: number }) {
  const look = id < 0 ? { bd: "1.5px solid var(--wire)" } : { bg: `${COLORS[id % COLORS.length]}.6` };
  return <Box component="span" className={styles.dot} {...look} />;
}

export function ClassName({ id, classes, size }: { id: number; classes: Gallery["classes"]; size?: string }) {
  const { t } = useTranslation();
  const name = classes.find((one) => one.id === id)?.name;
  return (
    <Group gap={6} wrap="nowrap" miw={0}>
      <ClassDot id={id} />
      <Text size={size} truncate fw={name ? 560 : undefined} c={name ? undefined : "dimmed"}>
        {name ?? t("images.unlabelled")}
      </Text>
    </Group>
  );
}
