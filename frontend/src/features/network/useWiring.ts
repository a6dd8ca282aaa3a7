import { notifications } from "@mantine/notifications";
import { IconReplace } from "@tabler/icons-react";
import type { XYPosition } from "@xyflow/react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Offer, Option } from "@/components/flow/QuickPick";
import type { LayerSpec } from "@/features/catalogue/types";

import { inputsOf, type Link, possibleSources } from "./architecture";
import { setInputs } from "./edits";
import { layerLook } from "./looks";
import type { Design } from "./useDesign";
import type { LayerActions } from "./useLayerActions";

/** What comes of drawing a wire. Where that could mean several things, `offer` lists them at the point `at`. */
export function useWiring(design: Design, actions: LayerActions) {
  const { t } = useTranslation();
  const { sheet, specs, commit } = design;
  const [offer, setOffer] = useState<Offer | null>(null);
  const option = (spec: LayerSpec, onPick: () => void): Option => ({ ...spec, look: layerLook(spec), onPick });
  const refuse = (message: string) => void notifications.show({ color: "yellow", message });

  function connect({ source, target }: Link, at: XYPosition) {
    const [inputs, most] = [inputsOf(sheet, target), design.mostInputs(target)];
    if (source === target || inputs.includes(source)) return;
    if (most === 0) return refuse(t("network.takesNoInput", { name: target }));
    if (!possibleSources(sheet, target).includes(source)) return refuse(t("network.wouldLoop", { source, target }));
    if (inputs.length < most) return commit(setInputs(sheet, target, [...inputs, source]));

    const link = { source: inputs.at(-1)!, target };
    const merges = specs.filter((spec) => spec.min_inputs > 1);
    const replace: Option = {
      title: t("network.replace"),
      description: t("network.replaceText", { name: link.source }),
      look: { icon: IconReplace, color: "gray" },
      onPick: () => commit(setInputs(sheet, target, inputs.with(-1, source))),
    };
    const options = [...merges.map((spec) => option(spec, () => actions.add(spec.name, { link }, source))), replace];
    setOffer({ title: t("network.joinWith", { source, other: link.source }), at, options });
  }

  function branch(card: string, at: XYPosition) {
    const options = specs
      .filter((spec) => spec.max_inputs > 0)
      .map((spec) => option(spec, () => actions.add(spec.name, { card })));
    setOffer({ title: t("network.branchFrom", { name: card }), at, options });
  }

  return { connect, branch, offer, close: () => setOffer(null) };
}
