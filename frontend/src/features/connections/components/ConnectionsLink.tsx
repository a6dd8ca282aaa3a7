import { Button } from "@mantine/core";
import { IconPlugConnected } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { useProjectPaths } from "@/lib/route";

export function ConnectionsLink() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  return (
    <Button component={Link} to={to.connections} variant="default" leftSection={<IconPlugConnected size={16} />}>
      {t("connections.source")}
    </Button>
  );
}
