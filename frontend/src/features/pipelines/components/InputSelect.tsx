import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { connect, disconnect, wireId } from "@/features/graph/edits";
import { feeding, possibleWires, titlesOf } from "@/features/graph/ports";
import { useEditing } from "@/features/pipelines/editing";
import { useServerText } from "@/i18n/useServerText";

interface Props {
  node: string;
  port: string;
  optional: boolean;
  error?: string;
}

/** Wires one input without a mouse. */
export function InputSelect({ node, port, optional, error }: Props) {
  const { t } = useTranslation();
  const text = useServerText();
  const { catalogue, graph, edit } = useEditing();
  const wires = possibleWires(catalogue, graph, { node, port, side: "target" });
  const titles = titlesOf(catalogue, graph);
  const current = feeding(graph, node, port);
  return (
    <Select
      label={t("canvas.inputFrom", { port: text(`ports.${port}`, port) })}
      placeholder={t(optional ? "marks.optional" : "canvas.notWired")}
      nothingFoundMessage={t("canvas.noSource")}
      error={error}
      clearable
      searchable={wires.length > 8}
      allowDeselect={false}
      clearButtonProps={{ "aria-label": t("canvas.unwire"), "aria-hidden": false, tabIndex: 0 }}
      data={wires.map((wire) => ({
        value: wireId(wire),
        label: `${titles.get(wire.source)} · ${text(`ports.${wire.source_port}`, wire.source_port)}`,
      }))}
      value={current ? wireId(current) : null}
      onChange={(id) => {
        const wire = wires.find((other) => wireId(other) === id);
        edit((now) => (wire ? connect(now, wire) : disconnect(now, node, port)));
      }}
    />
  );
}
