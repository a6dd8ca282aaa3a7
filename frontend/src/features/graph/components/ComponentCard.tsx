import { Loader, Progress } from "@mantine/core";
import { IconCircleCheckFilled, IconCircleDashed, IconCircleMinus, IconCircleXFilled } from "@tabler/icons-react";
import type { Node, NodeProps } from "@xyflow/react";
import { useTranslation } from "react-i18next";

import { Card } from "@/components/flow/Card";
import { ProblemMark } from "@/components/flow/ProblemMark";
import type { State } from "@/components/StateBadge";
import { componentLook } from "@/features/catalogue/looks";
import type { PortSpec, Problem } from "@/features/catalogue/types";
import { CARD_WIDTH } from "@/features/graph/edits";

import { Ports } from "./Ports";

/** What an analysis or a run says about a node. */
export interface Marks {
  summary?: string | null;
  problems?: Problem[];
  state?: State;
  progress?: number | null;
}

type Data = Pick<Marks, keyof Marks> & { title: string; component: string; inputs: PortSpec[]; outputs: PortSpec[] };

export type ComponentNode = Node<Data, "component">;

function tone({ state, problems }: Marks) {
  if (problems?.length || state === "failed") return "fault";
  if (state === "running") return "busy";
  return state && state !== "succeeded" ? "idle" : undefined;
}

function ComponentCard({ data, isConnectable }: NodeProps<ComponentNode>) {
  const { title, component, inputs, outputs, summary, problems = [], state, progress } = data;
  return (
    <Card look={componentLook(component)} title={title} subtitle={summary} width={CARD_WIDTH} tone={tone(data)}>
      <ProblemMark messages={problems.map((problem) => problem.message)} />
      {state && <StateMark state={state} />}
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
      <Ports
        side="target"
        ports={inputs}
        connectable={isConnectable}
        faulty={problems.map((problem) => problem.port)}
      />
      <Ports side="source" ports={outputs} connectable={isConnectable} />
    </Card>
  );
}

function StateMark({ state }: { state: State }) {
  const { t } = useTranslation();
  const label = { role: "img", "aria-label": t(`states.${state}`), size: 18 };
  if (state === "running") return <Loader {...label} size={16} color="blue" />;
  if (state === "succeeded") return <IconCircleCheckFilled {...label} color="var(--mantine-color-teal-6)" />;
  if (state === "failed") return <IconCircleXFilled {...label} color="var(--mantine-color-red-6)" />;
  const Mark = state === "pending" ? IconCircleDashed : IconCircleMinus;
  return <Mark {...label} color="var(--wire)" />;
}

export const NODE_TYPES = { component: ComponentCard };
