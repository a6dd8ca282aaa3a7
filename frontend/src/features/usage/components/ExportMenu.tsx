import { Button, Menu } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { exportAddress, type ReportQuery } from "@/features/usage/api/usage";

const GROUPINGS = ["team", "user", "kind", "gpu_model", "day"] as const;

export function ExportMenu({ query, disabled }: { query: ReportQuery; disabled: boolean }) {
  const { t } = useTranslation();
  return (
    <Menu position="bottom-end" width={220}>
      <Menu.Target>
        <Button variant="default" disabled={disabled} leftSection={<IconDownload size={16} />}>
          {t("usage.export")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {GROUPINGS.map((by) => (
          <Menu.Item key={by} component="a" download href={exportAddress({ ...query, by })}>
            {t(`usage.by.${by}`)}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item component="a" download href={exportAddress(query)}>
          {t("usage.everyEntry")}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
