import { Alert } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";

/** What came of pressing Test. */
export function Verdict({ test }: { test: { data?: Schemas["TrialOut"]; error: Error | null } }) {
  const { t } = useTranslation();
  if (!test.data?.ok) return <ErrorNote error={test.data ?? test.error} />;
  return (
    <Alert color="teal" icon={<IconCircleCheck size={18} />} p="sm">
      {t("connections.works", { server: test.data.message })}
    </Alert>
  );
}
