import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Offer, Option } from "@/components/flow/QuickPick";
import type { CanvasView } from "@/components/flow/useCanvasView";
import { componentLook, inPaletteOrder } from "@/features/catalogue/componentLooks";
import type { ComponentSpec } from "@/features/catalogue/types";
import { connect } from "@/features/graph/edits";
import { cornerAt, grow, outputFor, passage, splice } from "@/features/graph/placing";
import { feeding, nodeOf, portsFor, possibleWires, reach, specOf, titlesOf, typeAt } from "@/features/graph/ports";
import type { End, GraphNode, Position, Wire } from "@/features/graph/types";
import { useServerText } from "@/i18n/useServerText";

import { useEditing } from "./editing";
import type { CanvasActions } from "./useCanvasActions";

export type Offers = ReturnType<typeof useOffers>;

/** A component as the palette and the lists show and find it. */
export function listed({ name, title, description, methods, category }: ComponentSpec) {
  return { name, title, description, keywords: `${name} ${methods}`, look: componentLook(name, category) };
}

/** The lists that open on the canvas. `at` is a point on the screen, and `spot` the same one on the canvas. */
export function useOffers(actions: CanvasActions, view: CanvasView) {
  const { t } = useTranslation();
  const text = useServerText();
  const { catalogue, graph, analysis, edit } = useEditing();
  const [offer, setOffer] = useState<Offer | null>(null);
  const all = inPaletteOrder(catalogue.components);
  const portName = (name: string) => text(`ports.${name}`, name);
  const centre = () => ({ x: view.middle().x, y: view.middle().y - 180 });

  function components(title: string, at: Position, specs: ComponentSpec[], pick: (spec: ComponentSpec) => void) {
    const options = specs.map((spec) => ({ ...listed(spec), onPick: () => pick(spec) }));
    setOffer({ title, at, options, none: t("build.noneFits") });
  }

  function lookOf(id: string) {
    const spec = specOf(catalogue, nodeOf(graph, id));
    return componentLook(spec?.name ?? "", spec?.category);
  }

  /** Every wire from a node's outputs that makes no cycle and is not there yet, those into free inputs first. */
  function wiresFrom(node: GraphNode): Option[] {
    const [titles, above] = [titlesOf(catalogue, graph), reach(graph, [node.id], "up")];
    const options = (specOf(catalogue, node)?.outputs ?? [])
      .flatMap(({ name: port }) => possibleWires(catalogue, graph, { node: node.id, port, side: "source" }))
      .map((wire) => ({ wire, old: feeding(graph, wire.target, wire.target_port) }))
      .filter(
        ({ wire, old }) => !above.has(wire.target) && (old?.source !== node.id || old.source_port !== wire.source_port),
      )
      .sort((a, b) => Number(Boolean(a.old)) - Number(Boolean(b.old)));
    return options.map(({ wire, old }) => ({
      title: `${portName(wire.source_port)} → ${titles.get(wire.target)} · ${portName(wire.target_port)}`,
      description: old ? t("build.replaces", { title: titles.get(old.source) }) : t("canvas.notWired"),
      look: lookOf(wire.target),
      onPick: () => edit((now) => connect(now, wire)),
    }));
  }

  return {
    offer,
    close: () => setOffer(null),
    /** Any component. Those that can follow the selected node come first. */
    next: () => {
      const { node } = actions;
      const fits = (spec: ComponentSpec) => Number(Boolean(outputFor(catalogue, node, spec)));
      const title = node ? t("build.addAfter", { title: titlesOf(catalogue, graph).get(node.id) }) : t("build.add");
      const specs = all.toSorted((a, b) => fits(b) - fits(a));
      components(title, node ? view.below(node.id) : centre(), specs, actions.follow);
    },
    at: (at: Position, spot: Position) =>
      components(t("build.add"), at, all, (spec) => actions.add((now) => grow(catalogue, now, spec, cornerAt(spot)))),
    /** The components that can take the loose end of a wire. */
    forEnd: (end: End, at: Position, spot: Position) => {
      const type = typeAt(catalogue, graph, end) ?? "";
      components(
        t(end.side === "source" ? "build.taking" : "build.giving", { type: portName(type) }),
        at,
        all.filter((spec) => portsFor(spec, end.side, type).length > 0),
        (spec) => actions.add((now) => grow(catalogue, now, spec, cornerAt(spot), end)),
      );
    },
    inWire: (wire: Wire, at = view.below(wire.source)) =>
      components(
        t("build.insert"),
        at,
        all.filter((spec) => passage(catalogue, graph, spec, wire)),
        (spec) => actions.add((now) => splice(catalogue, now, spec, wire)),
      ),
    wires: (node: GraphNode) =>
      setOffer({
        title: t("build.wireTo"),
        at: view.below(node.id),
        options: wiresFrom(node),
        none: t("build.noInput"),
      }),
    nodes: () => {
      const titles = titlesOf(catalogue, graph);
      const options = graph.nodes.map(({ id, component }) => ({
        title: titles.get(id) ?? id,
        description: analysis?.nodes[id]?.summary ?? "",
        keywords: `${id} ${component}`,
        look: lookOf(id),
        onPick: () => view.show([id]),
      }));
      setOffer({ title: t("build.find"), at: centre(), options });
    },
  };
}
