import { Button, Group, Stack } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconBoxMultiple } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Editable } from "@/components/flow/Editable";
import { InspectorHeading } from "@/components/flow/InspectorHeading";
import { ForMembers } from "@/components/ForMembers";
import { IconButton } from "@/components/IconButton";
import { ParamForm } from "@/features/catalogue/components/ParamForm";
import { idsOf, type Layer } from "@/features/network/architecture";
import { blockOf, renameBlock, usesOf } from "@/features/network/blocks";
import { linkBeyond, moveLayer, renameLayer, setParam } from "@/features/network/edits";
import { layerLook } from "@/features/network/looks";
import type { Design } from "@/features/network/useDesign";
import type { LayerActions } from "@/features/network/useLayerActions";

import { LayerFigures } from "./Figures";
import { InputsField, LayerProblems, NameField } from "./LayerFields";

interface Props {
  design: Design;
  actions: LayerActions;
  layer: Layer;
}

export function LayerInspector({ design, actions, layer }: Props) {
  const { t } = useTranslation();
  const { architecture, sheet, totals, selection, commit } = design;
  const { id } = layer;
  const spec = design.specOf(id);
  const block = blockOf(architecture, layer);

  function rename(name: string) {
    commit(renameLayer(sheet, id, name));
    selection.set((ids) => ids.map((other) => (other === id ? name : other)));
  }

  return (
    <Stack p="md" flex={1} style={{ overflowY: "auto" }}>
      <InspectorHeading
        look={layerLook(spec)}
        title={spec?.title ?? layer.layer}
        description={spec?.description ?? ""}
        remove={{ label: t("network.deleteLayer"), onClick: () => actions.remove([id]) }}
      >
        {(["up", "down"] as const).map((direction) => {
          const link = linkBeyond(sheet, id, direction);
          return (
            link && (
              <IconButton
                key={direction}
                icon={direction === "up" ? IconArrowUp : IconArrowDown}
                label={t(`network.${direction}`)}
                onClick={() => commit(moveLayer(sheet, id, link))}
              />
            )
          );
        })}
      </InspectorHeading>
      <LayerProblems design={design} actions={actions} id={id} />
      {block && (
        <Group gap="xs" grow preventGrowOverflow={false}>
          <Button variant="light" leftSection={<IconBoxMultiple size={16} />} onClick={() => actions.open(id)}>
            {t("network.open")}
          </Button>
          <ForMembers>
            <Button variant="default" onClick={() => actions.ungroup(layer)}>
              {t("network.ungroup")}
            </Button>
          </ForMembers>
        </Group>
      )}
      <Editable>
        {block && (
          <NameField
            label={t("network.blockName")}
            description={t("network.uses", { count: usesOf(architecture, block.name) })}
            name={block.name}
            taken={architecture.blocks.map((other) => other.name)}
            onRename={(name) => design.onChange(renameBlock(architecture, block.name, name))}
          />
        )}
        <ParamForm
          specs={(spec?.params ?? []).filter((param) => !block || param.name !== "block")}
          params={layer.params}
          upstream={{ columns: totals?.columns[layer.layer] ?? [], inputs: {} }}
          onChange={(name, value) => commit(setParam(sheet, id, name, value), { key: `${id}.${name}` })}
        />
        <InputsField design={design} id={id} />
        <NameField label={t("network.layerName")} name={id} taken={idsOf(sheet)} onRename={rename} />
      </Editable>
      <LayerFigures shape={design.shapeOf(id)} />
    </Stack>
  );
}
