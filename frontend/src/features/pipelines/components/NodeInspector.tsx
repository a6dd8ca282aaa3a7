import { Button, Divider, Stack, Text, TextInput } from "@mantine/core";
import { IconCopy, IconPlayerTrackNext, IconStack2 } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Editable } from "@/components/flow/Editable";
import { InspectorHeading } from "@/components/flow/InspectorHeading";
import { IconButton } from "@/components/IconButton";
import { ParamForm } from "@/features/catalogue/components/ParamForm";
import { componentLook } from "@/features/catalogue/componentLooks";
import { LONGEST_LABEL, setLabel, setParam } from "@/features/graph/edits";
import { specOf, titleOf } from "@/features/graph/ports";
import type { GraphNode } from "@/features/graph/types";
import { readArchitecture } from "@/features/network/architecture";
import { useEditing } from "@/features/pipelines/editing";
import { ReadColumns } from "@/features/transfers/components/ReadColumns";
import { useCanEdit } from "@/lib/project";
import { useProjectPaths } from "@/lib/route";

import { InputSelect } from "./InputSelect";

interface Props {
  node: GraphNode;
  onDuplicate: () => void;
  onRun: () => void;
}

export function NodeInspector({ node, onDuplicate, onRun }: Props) {
  const { t } = useTranslation();
  const editable = useCanEdit();
  const to = useProjectPaths();
  const { pipelineId, catalogue, graph, analysis, warnings, edit, remove } = useEditing();
  const { title, description = "", methods, category, params = [], inputs = [] } = specOf(catalogue, node) ?? {};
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
    <Stack p="md" flex={1} data-settings style={{ overflowY: "auto" }}>
      <InspectorHeading
        look={componentLook(node.component, category)}
        title={titleOf(catalogue, graph, node.id)}
        description={description}
        remove={{ label: t("canvas.deleteNode"), onClick: () => remove([node.id]) }}
      >
        <IconButton icon={IconPlayerTrackNext} label={t("build.keys.upTo")} onClick={onRun} />
        <IconButton icon={IconCopy} label={t("flow.keys.duplicate")} onClick={onDuplicate} />
      </InspectorHeading>
      {methods && (
        <Text size="xs" c="dimmed" mt={-8}>
          <Text span inherit fw={600}>
            {t("build.methods")}
          </Text>{" "}
          {methods}
        </Text>
      )}
      <Editable>
        <ParamForm
          specs={params}
          params={node.params}
          problems={problems}
          warnings={warnings.filter((warning) => warning.node === node.id)}
          upstream={analysis?.nodes[node.id]}
          architecture={layers}
          onChange={(name, value) => edit((now) => setParam(now, node.id, name, value), `${node.id} ${name}`)}
        />
        {node.component === "read_connection" && <ReadColumns graph={graph} node={node.id} />}
        {inputs.length > 0 && <Divider label={t("canvas.inputs")} labelPosition="left" color="var(--line)" mb={-6} />}
        {inputs.map(({ name, optional }) => (
          <InputSelect
            key={name}
            node={node.id}
            port={name}
            optional={optional}
            error={problems.find((one) => one.port === name)?.message}
          />
        ))}
        <TextInput
          data-label
          label={t("build.label")}
          description={t("build.labelText")}
          placeholder={title}
          maxLength={LONGEST_LABEL}
          autoComplete="off"
          value={node.label}
          onChange={({ target }) => edit((now) => setLabel(now, node.id, target.value), `label ${node.id}`)}
        />
      </Editable>
    </Stack>
  );
}
