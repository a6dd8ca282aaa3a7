import { Badge, Group, Stack, Text, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import type { PreviewProps } from "@/features/datasets/kinds";
import { useFormat } from "@/lib/useFormat";

interface Seen {
  images: number;
  classes: Schemas["Tally"][];
  class_count: number;
  tables: string[];
  arrays: string[];
}

/** What an upload's names show, before its files are read. */
export function Outline({ preview, options, onChange }: PreviewProps) {
  const { t } = useTranslation();
  const format = useFormat();
  const { images, classes, class_count, tables, arrays } = preview as unknown as Seen;
  return (
    <Section
      title={
        images > 0
          ? t("images.imageCount", { count: images })
          : t(arrays.length ? "images.arrays" : "images.outline.unknown")
      }
    >
      <Stack gap="sm">
        {images > 0 && <Text c="dimmed">{t(class_count ? "images.outline.folders" : "images.outline.noFolders")}</Text>}
        <Group gap={6}>
          {classes.map(({ name, count }) => (
            <Badge key={name} size="lg" color="gray" fz="xs">
              {name} · {format.count(count)}
            </Badge>
          ))}
          {class_count > classes.length && (
            <Text c="dimmed">{t("images.more", { count: class_count - classes.length })}</Text>
          )}
          {images === 0 &&
            arrays.map((name) => (
              <Badge key={name} size="lg" color="gray" fz="xs">
                {name}
              </Badge>
            ))}
        </Group>
        {tables.length > 0 && (
          <TextInput
            maw={420}
            label={t("images.outline.labelColumn")}
            description={t("images.outline.tables", { files: tables.slice(0, 3).join(", ") })}
            placeholder={t("images.outline.detected")}
            defaultValue={(options.label_column as string | undefined) ?? ""}
            onBlur={({ target: { value } }) =>
              value !== (options.label_column ?? "") && onChange(value ? { label_column: value } : {})
            }
          />
        )}
      </Stack>
    </Section>
  );
}
