import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { connect, disconnect, wireId } from "@/features/graph/edits";
import { possibleWires, titleOf } from "@/features/graph/ports";
import { useEditing } from "@/features/pipelines/editing";
import { useServerText } from "@/i18n/useServerText";

interface Props {
  node: string;
  port: string;
  error?: string;
}

/** Wires one input without a mouse. */
export function InputSelect({ node, port, error }: Props) {
  const { t } = useTranslation();
  const text = useServerText();
  const { catalogue, graph, edit } = useEditing();
  const wires = possibleWires(catalogue, graph, node, port);
  const current = graph.edges.find((wire) => wire.target === node && wire.target_port === port);
  return (
    <Select
      label={t("canvas.inputFrom", { port: text(`ports.${port}`, port) })}
      placeholder={t("canvas.notWired")}
      nothingFoundMessage={t("canvas.noSource")}
      error={error}
      clearable
      allowDeselect={false}
      clearButtonProps={{ "aria-label": t("canvas.unwire"), "aria-hidden": false, tabIndex: 0 }}
      data={wires.map((wire) => ({
        value: wireId(wire),
        label: `${titleOf(catalogue, graph, wire.source)} · ${text(`ports.${wire.source_port}`, wire.source_port)}`,
      }))}
      value={current ? wireId(current) : null}
      onChange={(id) => {
        const wire = wires.find((other) => wireId(other) === id);
        edit((now) => (wire ? connect(now, wire) : disconnect(now, node, port)));
      }}
    />
  );
}
