import { Group, Progress } from "@mantine/core";
import type { Node, NodeProps } from "@xyflow/react";
import { memo } from "react";

import { Card } from "@/components/flow/Card";
import { ProblemMark } from "@/components/flow/ProblemMark";
import { componentLook } from "@/features/catalogue/componentLooks";
import type { PortSpec, Problem } from "@/features/catalogue/types";
import { CARD_WIDTH } from "@/features/graph/edits";

import { Ports } from "./Ports";
import { type Outcome, StateMark } from "./StateMark";

/** What an analysis or a run says about a node. */
export interface Marks extends Outcome {
  summary?: string | null;
  problems?: Problem[];
  warnings?: string[];
  progress?: number | null;
  highlighted?: boolean;
}

type Data = Pick<Marks, keyof Marks> & {
  title: string;
  component: string;
  category: string;
  inputs: PortSpec[];
  outputs: PortSpec[];
};

export type ComponentNode = Node<Data, "component">;

function tone({ state, stale, problems, warnings, highlighted }: Marks) {
  if (problems?.length || (state === "failed" && !stale)) return "fault";
  if (state === "running") return "busy";
  if (state && state !== "succeeded" && !stale) return "idle";
  return highlighted || warnings?.length ? "warning" : undefined;
}

// A drag changes a node's position, which only its wrapper needs.
const CardBody = memo(function CardBody({ data, connectable }: { data: Data; connectable: boolean }) {
  const { title, component, category, inputs, outputs, summary, problems = [], warnings = [], state, progress } = data;
  const look = componentLook(component, category);
  return (
    <Card look={look} title={title} subtitle={summary} width={CARD_WIDTH} tone={tone(data)}>
      {Boolean(problems.length || warnings.length || state) && (
        <Group gap={3} wrap="nowrap" mx={-4}>
          <ProblemMark messages={problems.map((problem) => problem.message)} />
          <ProblemMark warning messages={warnings} />
          <StateMark {...data} />
        </Group>
      )}
      {state === "running" && Boolean(progress) && (
        <Progress
          aria-label={title}
          value={100 * progress!}
          color="blue"
          size={3}
          pos="absolute"
          inset="auto 12px 4px 53px"
        />
      )}
      <Ports side="target" ports={inputs} connectable={connectable} faulty={problems.map((problem) => problem.port)} />
      <Ports side="source" ports={outputs} connectable={connectable} />
    </Card>
  );
});

function ComponentCard({ data, isConnectable }: NodeProps<ComponentNode>) {
  return <CardBody data={data} connectable={isConnectable} />;
}

export const NODE_TYPES = { component: ComponentCard };
