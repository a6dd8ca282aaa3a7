import { Button, Menu } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconBrandPython, IconDownload, IconJson } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { pipelineFileUrl } from "@/features/pipelines/api/files";
import type { PipelineDraft } from "@/features/pipelines/usePipelineDraft";
import { PythonDialog } from "@/features/runs/components/ExportMenu";

/** A draft that cannot be saved is written from here, so that there is always a way to keep it. */
async function download({ id, flush, document: { name, graph } }: PipelineDraft) {
  const unsaved = () =>
    URL.createObjectURL(new Blob([JSON.stringify({ ...graph, name }, null, 2)], { type: "application/json" }));
  const href = (await flush()) ? pipelineFileUrl(id) : unsaved();
  Object.assign(document.createElement("a"), { href, download: `${name}.pipeline.json` }).click();
}

export function ExportButton({ draft, save }: { draft: PipelineDraft; save: () => Promise<void> }) {
  const { t } = useTranslation();
  const [showing, script] = useDisclosure();
  return (
    <>
      <Menu position="bottom-start" shadow="md" width={200}>
        <Menu.Target>
          <Button variant="default" flex="none" px="sm" leftSection={<IconDownload size={16} />}>
            {t("files.exportMenu")}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<IconBrandPython size={16} />} onClick={script.open}>
            {t("python.title")}
          </Menu.Item>
          <Menu.Item leftSection={<IconJson size={16} />} onClick={() => void download(draft)}>
            {t("files.export")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {showing && <PythonDialog pipelineId={draft.id} save={save} onClose={script.close} />}
    </>
  );
}
