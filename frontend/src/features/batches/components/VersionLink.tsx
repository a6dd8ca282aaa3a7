import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { TextLink } from "@/components/TextLink";
import { useProjectPaths } from "@/lib/route";

export function VersionLink({ of, link }: { of: "model" | "dataset"; link: Schemas["BatchLink"] }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { id, name, number } = link;
  const text = t("models.named", { name, number });
  if (id) return <TextLink to={to[of](id, number)}>{text}</TextLink>;
  return (
    <Text span c="dimmed">
      {t("batches.deleted", { name: text })}
    </Text>
  );
}
