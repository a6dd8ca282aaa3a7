import { Badge, Group, Radio, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import type { Found } from "@/features/models/api/registering";
import { WHOLE } from "@/features/models/modelFiles";
import { useFormat } from "@/lib/useFormat";

const WRITTEN = "written";

interface Props {
  models: Found["models"];
  /** A place among `models`, or null for a predict.py that is written here. */
  chosen: number | null;
  onChoose: (place: number | null) => void;
}

export function FoundModels({ models, chosen, onChoose }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const card = (value: string, title: string, text: string, badge?: ReactNode) => (
    <Radio.Card key={value} value={value} px="sm" py={10} radius="md" flex="none">
      <Group wrap="nowrap" gap="sm">
        <Radio.Indicator />
        <Stack gap={0} flex={1} miw={0}>
          <Text fw={560} title={title} truncate>
            {title}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {text}
          </Text>
        </Stack>
        {badge}
      </Group>
    </Radio.Card>
  );
  return (
    <Section title={t("registering.which")}>
      <Radio.Group
        aria-label={t("registering.which")}
        value={String(chosen ?? WRITTEN)}
        onChange={(value) => onChoose(value === WRITTEN ? null : Number(value))}
      >
        <Stack gap="xs" mah={330} style={{ overflowY: "auto" }}>
          {models.map(({ path, kind, entry, size, files }, place) =>
            card(
              String(place),
              path === WHOLE ? t("registering.whole") : path,
              [t("modelCode.fileCount", { count: files }), format.bytes(size), entry].filter(Boolean).join(" · "),
              <Badge color="gray" tt="none" flex="none">
                {t(`registry.sources.${kind}`)}
              </Badge>,
            ),
          )}
          {card(WRITTEN, t("registering.write"), t("registering.writeText"))}
        </Stack>
      </Radio.Group>
    </Section>
  );
}
