import { Button, Stack, Text } from "@mantine/core";
import { IconColumns } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { useReadColumns } from "@/features/transfers/api/transfers";
import { useProjectId } from "@/lib/route";

/** Asks a Read connection node's source for its columns, which analysis never does by itself. */
export function ReadColumns({ graph, node }: Schemas["SourceNodeIn"]) {
  const { t } = useTranslation();
  const read = useReadColumns(useProjectId());
  const names = read.data?.columns.map((column) => column.name);
  return (
    <Stack gap="xs">
      <Button
        variant="light"
        leftSection={<IconColumns size={16} />}
        loading={read.isPending}
        onClick={() => read.mutate({ graph, node })}
      >
        {t("transfers.readColumns")}
      </Button>
      {names && (
        <Text size="xs" c="dimmed" lineClamp={4}>
          {t("transfers.columns", { count: names.length, names: names.join(", ") })}
        </Text>
      )}
      <ErrorNote error={read.error} />
    </Stack>
  );
}
