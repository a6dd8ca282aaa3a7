import { Badge, Box, Loader } from "@mantine/core";
import { useTranslation } from "react-i18next";

const LOOKS = {
  pending: { color: "gray", busy: false },
  skipped: { color: "gray", busy: false },
  queued: { color: "yellow", busy: true },
  starting: { color: "blue", busy: true },
  running: { color: "blue", busy: true },
  succeeded: { color: "teal", busy: false },
  failed: { color: "red", busy: false },
  cancelled: { color: "gray", busy: false },
  pruned: { color: "violet", busy: false },
  updating: { color: "blue", busy: true },
  ready: { color: "teal", busy: false },
  asleep: { color: "indigo", busy: false },
  stopping: { color: "gray", busy: true },
  stopped: { color: "gray", busy: false },
  online: { color: "teal", busy: false },
  offline: { color: "red", busy: false },
};

export type State = keyof typeof LOOKS;

interface Props {
  state: State;
  size?: "md" | "lg";
  /** Nothing is under way, whatever the state suggests, as in a notebook that waits for its user. */
  steady?: boolean;
}

export function StateBadge({ state, size, steady }: Props) {
  const { t } = useTranslation();
  const { color, busy } = LOOKS[state];
  const mark =
    busy && !steady ? <Loader size={10} color="currentColor" /> : <Box w={6} h={6} bg="currentColor" bdrs="xl" />;
  return (
    <Badge color={color} size={size} flex="none" miw="max-content" leftSection={mark} data-state={state}>
      {t(`states.${state}`)}
    </Badge>
  );
}
