import { Box, Stack, Tabs, Text } from "@mantine/core";
import { Fragment } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { type NodeState, useNodePreview } from "@/features/runs/api/previews";
import { useServerText } from "@/i18n/useServerText";
import { useFormat } from "@/lib/useFormat";

import { PreviewTable } from "./PreviewTable";

interface Props {
  runId: string;
  node: string;
  state: NodeState | undefined;
  /** The node's findings follow, so an output with nothing to show needs no note. */
  reported: boolean;
}

/** What one node of a run gave, with a tab for each output if it has several. */
export function NodePreview({ runId, node, state, reported }: Props) {
  const { t } = useTranslation();
  if (state?.state === "succeeded" && state.seconds !== null)
    return <Outputs key={node} runId={runId} node={node} reported={reported} />;
  const coming = state?.state === "pending" || state?.state === "running";
  return <Note text={t(coming ? "preview.coming" : "preview.none")} />;
}

function Note({ text }: { text: string }) {
  return (
    <Text size="sm" c="dimmed" py="xs">
      {text}
    </Text>
  );
}

function Outputs({ runId, node, reported }: Omit<Props, "state">) {
  const { t } = useTranslation();
  const text = useServerText();
  return (
    <Loaded query={useNodePreview(runId, node)}>
      {({ outputs }) => {
        const [first, second] = outputs;
        if (reported && outputs.every(({ table, facts }) => !table && facts.length === 0)) return null;
        if (!first) return <Note text={t("preview.noOutputs")} />;
        if (!second) return <Output output={first} />;
        return (
          <Tabs defaultValue={first.port} keepMounted={false}>
            <Tabs.List mb="xs">
              {outputs.map(({ port }) => (
                <Tabs.Tab key={port} value={port}>
                  {text(`ports.${port}`, port)}
                </Tabs.Tab>
              ))}
            </Tabs.List>
            {outputs.map((output) => (
              <Tabs.Panel key={output.port} value={output.port}>
                <Output output={output} />
              </Tabs.Panel>
            ))}
          </Tabs>
        );
      }}
    </Loaded>
  );
}

function Output({ output: { table, facts } }: { output: Schemas["OutputPreview"] }) {
  const { t } = useTranslation();
  const text = useServerText();
  const format = useFormat();
  if (!table && facts.length === 0) return <Note text={t("preview.nothing")} />;
  return (
    <Stack gap="xs">
      {facts.length > 0 && (
        <Box component="dl" m={0} fz="sm" display="grid" style={{ gridTemplateColumns: "auto 1fr", gap: "4px 20px" }}>
          {facts.map(({ name, value }) => (
            <Fragment key={name}>
              <Box component="dt" c="dimmed">
                {text(`facts.${name}`, name)}
              </Box>
              <Box component="dd" m={0} style={{ overflowWrap: "anywhere" }}>
                {name === "Task" ? text(`facts.${value}`, value) : value}
              </Box>
            </Fragment>
          ))}
        </Box>
      )}
      {table && (
        <>
          <Text size="xs" c="dimmed">
            {[
              t("preview.rows", { count: table.row_count, shown: format.count(table.row_count) }),
              t("preview.columns", { count: table.column_count, shown: format.count(table.column_count) }),
              table.rows.length < table.row_count && t("preview.firstRows", { number: table.rows.length }),
              table.columns.length < table.column_count && t("preview.firstColumns", { number: table.columns.length }),
            ]
              .filter(Boolean)
              .join(" · ")}
          </Text>
          <PreviewTable table={table} label={t("preview.title")} />
        </>
      )}
    </Stack>
  );
}
