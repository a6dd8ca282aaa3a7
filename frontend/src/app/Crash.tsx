import { Box, Button } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useRouteError } from "react-router";

import { Empty } from "@/components/Empty";

/** Stands in for a page that threw, or whose code is gone because the server was upgraded. */
export function Crash() {
  const { t } = useTranslation();
  const error = useRouteError();
  return (
    <Box role="alert" pt={80}>
      <Empty
        icon={IconAlertTriangle}
        color="red"
        title={t("errors.crashed")}
        text={error instanceof Error ? error.message : undefined}
      >
        <Button variant="default" onClick={() => location.reload()}>
          {t("errors.reload")}
        </Button>
      </Empty>
    </Box>
  );
}
