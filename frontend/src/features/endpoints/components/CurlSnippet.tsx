import { Code, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { CopyButton } from "@/components/CopyButton";
import { Section } from "@/components/Section";
import { curlCommand, KEY_VARIABLE, type Row } from "@/features/endpoints/request";

interface Props {
  url: string;
  secret: string | undefined;
  row: Row;
  files: Map<string, string>;
}

export function CurlSnippet({ url, secret, row, files }: Props) {
  const { t } = useTranslation();
  const command = curlCommand(url, secret, row, files);
  return (
    <Section
      title={t("curl.title")}
      description={t("curl.description")}
      actions={<CopyButton text={command} label={t("curl.copy")} />}
    >
      <Code
        block
        tabIndex={0}
        mah={240}
        fz={11.5}
        bg="dark.9"
        c="dark.0"
        p="sm"
        style={{ whiteSpace: "pre-wrap", wordBreak: "break-all", colorScheme: "dark" }}
      >
        {command}
      </Code>
      {!secret && (
        <Text size="xs" c="dimmed" mt="xs">
          {t("curl.noKey", { variable: KEY_VARIABLE })}
        </Text>
      )}
    </Section>
  );
}
