import { Stack } from "@mantine/core";
import { IconArrowDown, IconArrowUp } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { Editable } from "@/components/flow/Editable";
import { InspectorHeading } from "@/components/flow/InspectorHeading";
import { IconButton } from "@/components/IconButton";
import { ParamForm } from "@/features/catalogue/components/ParamForm";
import { layerLook } from "@/features/catalogue/looks";
import {
  type Architecture,
  type Layer,
  linkBeyond,
  moveLayer,
  removeLayer,
  setLayerParam,
} from "@/features/network/architecture";
import type { Network } from "@/features/network/useLayerDiagram";

interface Props {
  network: Network;
  layer: Layer;
  onChange: (architecture: Architecture) => void;
}

export function LayerInspector({ network: { specs, architecture, problems }, layer, onChange }: Props) {
  const { t } = useTranslation();
  const spec = specs.find((other) => other.name === layer.layer);
  return (
    <Stack p="md" flex={1} style={{ overflowY: "auto" }}>
      <InspectorHeading
        look={layerLook(layer.layer)}
        title={spec?.title ?? layer.layer}
        description={spec?.description ?? ""}
        remove={{ label: t("network.deleteLayer"), onClick: () => onChange(removeLayer(architecture, layer.id)) }}
      >
        {(["up", "down"] as const).map((direction) => {
          const link = linkBeyond(architecture, layer.id, direction);
          return (
            <IconButton
              key={direction}
              icon={direction === "up" ? IconArrowUp : IconArrowDown}
              label={t(`network.${direction}`)}
              disabled={!link}
              opacity={link ? 1 : 0.4}
              bg={link ? undefined : "transparent"}
              onClick={() => link && onChange(moveLayer(architecture, layer.id, link))}
            />
          );
        })}
      </InspectorHeading>
      <Editable>
        <ParamForm
          specs={spec?.params ?? []}
          params={layer.params}
          onChange={(name, value) => onChange(setLayerParam(architecture, layer.id, name, value))}
        />
      </Editable>
      {problems
        .filter((problem) => problem.layer === layer.id)
        .map((problem) => (
          <ErrorNote key={problem.message} error={problem} />
        ))}
    </Stack>
  );
}
