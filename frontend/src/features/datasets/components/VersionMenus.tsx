import { ActionIcon, Button, Menu, Text } from "@mantine/core";
import { IconAdjustmentsHorizontal, IconDots, IconDownload, IconTrash, IconUpload } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { downloadAddress, useDeleteDataset } from "@/features/datasets/api/datasets";
import type { VersionProps } from "@/features/datasets/kinds";
import { useProjectPaths } from "@/lib/route";

const MOST_ROWS_IN_A_SHEET = 1_048_575;

export function DownloadMenu({ dataset, version, children }: VersionProps & { children?: ReactNode }) {
  const { t } = useTranslation();
  const formats = [
    ...(version.has_original ? (["original"] as const) : []),
    ...(version.columns.length ? (["csv", "parquet", "xlsx"] as const) : []),
  ];
  if (formats.length === 0) return null;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button variant="default" leftSection={<IconDownload size={16} />}>
          {t("datasets.download")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {children}
        {formats.map((format) =>
          format === "xlsx" && version.rows > MOST_ROWS_IN_A_SHEET ? (
            <Menu.Item key={format} disabled>
              {t("datasets.formats.xlsx")}
              <Text size="xs">{t("datasets.tooLongForExcel")}</Text>
            </Menu.Item>
          ) : (
            <Menu.Item key={format} component="a" href={downloadAddress(dataset.id, version.number, format)} download>
              {t(`datasets.formats.${format}`)}
            </Menu.Item>
          ),
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

export function ChangeMenu({ dataset: { id, name }, version }: VersionProps) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const remove = useDeleteDataset();
  const askToDelete = () =>
    confirm({
      title: t("common.deleteQuestion", { name }),
      text: t("datasets.deleteText"),
      action: t("common.delete"),
      onConfirm: () => remove.mutate(id, { onSuccess: () => void navigate(to.datasets) }),
    });
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="default" size="input-sm" aria-label={t("datasets.more")}>
          <IconDots size={17} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item component={Link} to={to.upload({ name })} leftSection={<IconUpload size={16} />}>
          {t("datasets.newVersion")}
        </Menu.Item>
        {version.has_original && (
          <Menu.Item
            component={Link}
            to={to.reread(id, version.number)}
            leftSection={<IconAdjustmentsHorizontal size={16} />}
          >
            {t("datasets.reread")}
          </Menu.Item>
        )}
        <Menu.Divider />
        <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={askToDelete}>
          {t("datasets.deleteDataset")}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
