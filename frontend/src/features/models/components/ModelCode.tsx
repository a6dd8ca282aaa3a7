import { Box, Code, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { CopyButton } from "@/components/CopyButton";
import { DataTable } from "@/components/DataTable";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { LockFacts } from "@/features/environments/components/LockFacts";
import { useModelCode } from "@/features/models/api/models";
import { useFormat } from "@/lib/useFormat";

interface Props {
  modelId: string;
  version: Schemas["ModelVersionDetail"];
  code: Schemas["ModelCode"];
}

/** A version's own predict.py, what it runs in, and its other files. */
export function ModelCode({ modelId, version, code }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const text = useModelCode(modelId, version.number);
  const unlisted = code.file_count - code.files.length;
  return (
    <>
      <Section
        title={code.entry}
        actions={text.data && <CopyButton text={text.data.source} label={t("modelCode.copy")} />}
      >
        <Group gap={6} mb="xs" wrap="nowrap">
          <Text c="dimmed" flex="none">
            {t("modelCode.runsIn")}
          </Text>
          <Text component="div" miw={0}>
            <LockFacts lock={version.lock} />
          </Text>
        </Group>
        <Loaded query={text}>
          {({ source }) => (
            <Code block tabIndex={0} fz={12.5} mah={360} style={{ overflow: "auto" }}>
              {source.trim()}
            </Code>
          )}
        </Loaded>
      </Section>
      <Section
        flush
        title={t("modelCode.files")}
        description={`${t("modelCode.fileCount", { count: code.file_count })} · ${format.bytes(code.size)}`}
      >
        <Box tabIndex={0} mah={320} style={{ overflowY: "auto" }}>
          <DataTable
            items={code.files}
            rowKey={({ path }) => path}
            columns={[
              { title: t("common.name"), cell: ({ path }) => <Text fw={540}>{path}</Text> },
              { title: t("modelCode.size"), align: "right", cell: ({ size }) => format.bytes(size) },
            ]}
          />
        </Box>
        {unlisted > 0 && (
          <Text size="xs" c="dimmed" px="md" py="xs">
            {t("modelCode.unlisted", { number: format.count(unlisted) })}
          </Text>
        )}
      </Section>
    </>
  );
}
