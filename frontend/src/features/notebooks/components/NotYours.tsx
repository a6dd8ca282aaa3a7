import { Paper } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";

export function NotYours({ owner }: { owner: string }) {
  const { t } = useTranslation();
  return (
    <Paper withBorder>
      <Empty
        icon={IconLock}
        color="gray"
        title={t("notebooks.notYours", { owner })}
        text={t("notebooks.notYoursText")}
      />
    </Paper>
  );
}
