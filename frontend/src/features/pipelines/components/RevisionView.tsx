import { Box, Flex, Table, Text } from "@mantine/core";
import { useCallback, useMemo } from "react";
import { useTranslation } from "react-i18next";

import { FlowCanvas } from "@/components/flow/FlowCanvas";
import { useViewState } from "@/components/flow/useViewState";
import { Loaded } from "@/components/Loaded";
import { useCatalogue } from "@/features/catalogue/api/catalogue";
import type { Catalogue } from "@/features/catalogue/types";
import { NODE_TYPES } from "@/features/graph/components/ComponentCard";
import type { Graph } from "@/features/graph/types";
import { useDiagram } from "@/features/graph/useDiagram";
import { type Difference, differences } from "@/features/pipelines/differences";
import { useServerText } from "@/i18n/useServerText";

interface Props {
  graph: Graph;
  now: Graph;
}

/** A saved graph, and how it differs from the one on the canvas. */
export function RevisionView(props: Props) {
  return <Loaded query={useCatalogue()}>{(catalogue) => <Compared {...props} catalogue={catalogue} />}</Loaded>;
}

function Compared({ graph, now, catalogue }: Props & { catalogue: Catalogue }) {
  const { t } = useTranslation();
  const text = useServerText();
  const found = useMemo(() => differences(catalogue, graph, now), [catalogue, graph, now]);
  const marks = useCallback(
    (id: string) => (found.some(({ node }) => node === id) ? { summary: t("history.differs"), highlighted: true } : {}),
    [found, t],
  );
  const { nodes, edges } = useDiagram(catalogue, graph, marks);

  function subject({ title, kind, name }: Difference): string {
    const part = {
      node: "",
      label: t("build.label"),
      param: name,
      input: t("canvas.inputFrom", { port: text(`ports.${name}`, name) }),
    };
    return [title, part[kind]].filter(Boolean).join(" · ");
  }

  return (
    <Flex direction="column">
      <Box flex={1} mih={0}>
        <FlowCanvas
          {...useViewState(nodes, edges)}
          id="revision"
          nodeTypes={NODE_TYPES}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          deleteKeyCode={null}
        />
      </Box>
      <Box
        component="section"
        aria-label={t("history.differences")}
        h={170}
        style={{ overflowY: "auto", borderTop: "1px solid var(--line)" }}
      >
        {found.length === 0 ? (
          <Text c="dimmed" p="md">
            {t("history.noDifference")}
          </Text>
        ) : (
          <Table fz="xs" verticalSpacing={5} layout="fixed" stickyHeader>
            <Table.Thead>
              <Table.Tr>
                {(["differences", "then", "now"] as const).map((heading) => (
                  <Table.Th key={heading}>{t(`history.${heading}`)}</Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {found.map((difference, row) => (
                <Table.Tr key={row}>
                  <Table.Td fw={560}>{subject(difference)}</Table.Td>
                  {difference.sides.map((side, at) => (
                    <Table.Td key={at} title={side}>
                      <Text inherit lineClamp={3} style={{ overflowWrap: "anywhere" }}>
                        {difference.kind === "node" ? t(side ? "history.present" : "history.absent") : side || "–"}
                      </Text>
                    </Table.Td>
                  ))}
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        )}
      </Box>
    </Flex>
  );
}
