import { Badge, Box } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { StateBadge } from "@/components/StateBadge";
import type { Firing } from "@/features/schedules/api/schedules";

const COLOURS = { active: "teal", paused: "gray", waiting: "yellow", missed: "orange", could_not_start: "red" };

type OwnState = keyof typeof COLOURS;

function isOwn(state: string): state is OwnState {
  return state in COLOURS;
}

/** The state of a schedule, or of one of its due times. */
export function ScheduleBadge({ state, size }: { state: Firing["state"] | OwnState; size?: "lg" }) {
  const { t } = useTranslation();
  if (!isOwn(state)) return <StateBadge state={state} size={size} />;
  const mark = <Box w={6} h={6} bg="currentColor" bdrs="xl" />;
  return (
    <Badge color={COLOURS[state]} size={size} flex="none" miw="max-content" leftSection={mark} data-state={state}>
      {t(`schedules.states.${state}`)}
    </Badge>
  );
}
