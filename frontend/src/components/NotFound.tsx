import { Box, Button } from "@mantine/core";
import { IconMapSearch } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { paths } from "@/lib/paths";

import { Empty } from "./Empty";

export function NotFound() {
  const { t } = useTranslation();
  return (
    <Box pt={80}>
      <Empty icon={IconMapSearch} title={t("errors.notFound")} text={t("errors.notFoundText")}>
        <Button component={Link} to={paths.root} variant="default">
          {t("errors.goHome")}
        </Button>
      </Empty>
    </Box>
  );
}
