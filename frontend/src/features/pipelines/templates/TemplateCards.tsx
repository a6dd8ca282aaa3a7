import { Group, Radio, SimpleGrid, Text } from "@mantine/core";
import {
  IconArrowsSplit2,
  IconCategory,
  IconChartDots3,
  IconChartLine,
  IconMessage,
  IconPhoto,
  IconSparkles,
  IconTableOptions,
  IconTopologyFull,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Template } from "@/features/pipelines/api/templates";
import { useServerText } from "@/i18n/useServerText";

import classes from "./templates.module.css";

const ICONS: Record<string, typeof IconSparkles> = {
  auto: IconSparkles,
  classification: IconCategory,
  regression: IconChartLine,
  clustering: IconChartDots3,
  cnn: IconPhoto,
  text: IconMessage,
  wide_and_deep: IconArrowsSplit2,
  scoring: IconTableOptions,
};

interface Props {
  templates: Template[];
  value: string;
  onChange: (name: string) => void;
}

export function TemplateCards({ templates, value, onChange }: Props) {
  const { t } = useTranslation();
  const text = useServerText();
  return (
    <Radio.Group label={t("train.template")} value={value} onChange={onChange}>
      <SimpleGrid cols={2} spacing="xs" mt={4}>
        {templates.map(({ name, title, description }) => {
          const Icon = ICONS[name] ?? IconTopologyFull;
          const shown = text(`templates.${name}.title`, title);
          return (
            <Radio.Card key={name} value={name} aria-label={shown} className={classes.card}>
              <Group gap={8} wrap="nowrap">
                <Icon size={16} className={classes.icon} />
                <Text size="sm" fw={600}>
                  {shown}
                </Text>
              </Group>
              <Text size="xs" c="dimmed" mt={2}>
                {text(`templates.${name}.description`, description)}
              </Text>
            </Radio.Card>
          );
        })}
      </SimpleGrid>
    </Radio.Group>
  );
}
