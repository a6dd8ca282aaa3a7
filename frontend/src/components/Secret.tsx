import { Alert, Code, Group } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { CopyButton } from "./CopyButton";

interface Props {
  title: string;
  value: string;
}

/** A key or token that the server gives out once and keeps only as a hash. */
export function Secret({ title, value }: Props) {
  const { t } = useTranslation();
  return (
    <Alert color="teal" role="status" icon={<IconKey size={18} />} title={title}>
      {t("common.shownOnce")}
      <Group gap="xs" mt="xs" wrap="nowrap">
        <Code px="xs" py={4} bg="var(--mantine-color-body)" style={{ overflowWrap: "anywhere", userSelect: "all" }}>
          {value}
        </Code>
        <CopyButton text={value} label={t("common.copySecret")} />
      </Group>
    </Alert>
  );
}
