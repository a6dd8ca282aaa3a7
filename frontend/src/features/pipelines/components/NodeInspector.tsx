import { Button, Divider, Stack, Text } from "@mantine/core";
import { IconStack2 } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Editable } from "@/components/flow/Editable";
import { InspectorHeading } from "@/components/flow/InspectorHeading";
import { ParamForm } from "@/features/catalogue/components/ParamForm";
import { componentLook } from "@/features/catalogue/looks";
import { setParam } from "@/features/graph/edits";
import { specOf, titleOf } from "@/features/graph/ports";
import type { GraphNode } from "@/features/graph/types";
import { readArchitecture } from "@/features/network/architecture";
import { useEditing } from "@/features/pipelines/editing";
import { useCanEdit } from "@/lib/project";
import { useProjectPaths } from "@/lib/route";

import { InputSelect } from "./InputSelect";

export function NodeInspector({ node }: { node: GraphNode }) {
  const { t } = useTranslation();
  const editable = useCanEdit();
  const to = useProjectPaths();
  const { pipelineId, catalogue, graph, analysis, edit, remove } = useEditing();
  const { description = "", params = [], inputs = [] } = specOf(catalogue, node) ?? {};
  const problems = analysis?.problems.filter((problem) => problem.node === node.id && !problem.layer) ?? [];

  function layers(value: unknown) {
    const titles = readArchitecture(value).layers.map(
      ({ layer }) => catalogue.layers.find((spec) => spec.name === layer)?.title ?? layer,
    );
    return (
      <Stack gap="xs">
        <Text>{[t("network.input"), ...titles, t("network.output")].join(" → ")}</Text>
        <Button
          component={Link}
          to={to.layers(pipelineId, node.id)}
          variant="light"
          leftSection={<IconStack2 size={16} />}
        >
          {t(editable ? "network.edit" : "projects.seeLayers")}
        </Button>
      </Stack>
    );
  }

  return (
    <Stack p="md" flex={1} style={{ overflowY: "auto" }}>
      <InspectorHeading
        look={componentLook(node.component)}
        title={titleOf(catalogue, graph, node.id)}
        description={description}
        remove={{ label: t("canvas.deleteNode"), onClick: () => remove([node.id]) }}
      />
      <Editable>
        <ParamForm
          specs={params}
          params={node.params}
          problems={problems}
          warnings={analysis?.warnings.filter((warning) => warning.node === node.id)}
          upstream={analysis?.nodes[node.id]}
          architecture={layers}
          onChange={(name, value) => edit((now) => setParam(now, node.id, name, value))}
        />
        {inputs.length > 0 && <Divider label={t("canvas.inputs")} labelPosition="left" color="var(--line)" mb={-6} />}
        {inputs.map(({ name }) => (
          <InputSelect
            key={name}
            node={node.id}
            port={name}
            error={problems.find((one) => one.port === name)?.message}
          />
        ))}
      </Editable>
    </Stack>
  );
}
