import { Button, Stack, Text, Title } from "@mantine/core";
import { IconBoxMultiple, IconCopy, IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Editable } from "@/components/flow/Editable";
import { OUTPUT } from "@/features/network/architecture";
import type { Design } from "@/features/network/useDesign";
import type { LayerActions } from "@/features/network/useLayerActions";

import { LayerFigures } from "./Figures";
import { InputsField, LayerProblems } from "./LayerFields";

export function OutputInspector({ design, actions }: { design: Design; actions: LayerActions }) {
  const { t } = useTranslation();
  return (
    <Stack p="md" flex={1} style={{ overflowY: "auto" }}>
      <Title order={2}>{t("network.output")}</Title>
      <Text size="xs" c="dimmed">
        {t(design.block ? "network.outputBlock" : "network.outputHelp")}
      </Text>
      <LayerProblems design={design} actions={actions} id={OUTPUT} />
      <Editable>
        <InputsField design={design} id={OUTPUT} />
      </Editable>
      <LayerFigures shape={design.shapeOf(OUTPUT)} />
    </Stack>
  );
}

export function SelectionInspector({ actions }: { actions: LayerActions }) {
  const { t } = useTranslation();
  const { selected, canGroup } = actions;
  return (
    <Stack p="md" gap="sm" flex={1}>
      <Title order={2}>{t("network.layerCount", { count: selected.length })}</Title>
      <Button
        variant="light"
        disabled={!canGroup}
        leftSection={<IconBoxMultiple size={16} />}
        onClick={() => actions.group()}
      >
        {t("network.group")}
      </Button>
      <Text size="xs" c="dimmed">
        {t(canGroup ? "network.groupText" : "network.cannotGroup")}
      </Text>
      <Button variant="default" leftSection={<IconCopy size={16} />} onClick={actions.duplicate}>
        {t("network.duplicate")}
      </Button>
      <Button variant="default" leftSection={<IconTrash size={16} />} onClick={() => actions.remove(selected)}>
        {t("network.deleteLayers")}
      </Button>
    </Stack>
  );
}
