import { Menu } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconArrowBarToUp, IconCopy, IconDots, IconDownload, IconFileZip, IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { confirm } from "@/components/confirm";
import { ForMembers } from "@/components/ForMembers";
import { IconButton } from "@/components/IconButton";
import { downloadAddress, type LogSource, type LogWindow, useDeleteLog } from "@/features/workloads/api/log";
import { copyText } from "@/lib/clipboard";
import { useFormat } from "@/lib/useFormat";

interface Props {
  source: LogSource;
  log: LogWindow;
  onStart: () => void;
}

export function LogActions({ source, log, onStart }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const remove = useDeleteLog(source.workload_id);

  async function copy() {
    const copied = await copyText(log.lines.map((line) => `${line.text}\n`).join(""));
    notifications.show(copied ? { message: t("common.copied") } : { color: "red", message: t("errors.copyFailed") });
  }

  function ask() {
    const text = t("logView.deleteText", { size: format.bytes(log.size) });
    confirm({ title: t("logView.deleteTitle"), text, action: t("logView.delete"), onConfirm: () => remove.mutate() });
  }

  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <IconButton icon={IconDots} label={t("logView.more")} />
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item leftSection={<IconArrowBarToUp size={16} />} onClick={onStart}>
          {t("logView.toStart")}
        </Menu.Item>
        <Menu.Item leftSection={<IconCopy size={16} />} onClick={() => void copy()}>
          {log.lines.length === log.line_count
            ? t("log.copy")
            : t("logView.copySome", {
                first: format.count(log.lines[0]?.number ?? 0),
                last: format.count(log.lines.at(-1)?.number ?? 0),
              })}
        </Menu.Item>
        <Menu.Item component="a" href={downloadAddress(source)} download leftSection={<IconDownload size={16} />}>
          {t("logView.download")}
        </Menu.Item>
        <Menu.Item component="a" href={downloadAddress(source, true)} download leftSection={<IconFileZip size={16} />}>
          {t("logView.downloadGzip")}
        </Menu.Item>
        {log.finished && source.rank === null && (
          <ForMembers>
            <Menu.Divider />
            <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={ask}>
              {t("logView.delete")}
            </Menu.Item>
          </ForMembers>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}
