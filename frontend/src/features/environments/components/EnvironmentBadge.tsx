import { Badge, Box, Loader } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Environment } from "@/features/environments/api/environments";

const COLOURS = { new: "gray", building: "blue", locked: "teal", failed: "red" };

export function EnvironmentBadge({ state, size }: { state: Environment["state"]; size?: "lg" }) {
  const { t } = useTranslation();
  const mark =
    state === "building" ? <Loader size={10} color="currentColor" /> : <Box w={6} h={6} bg="currentColor" bdrs="xl" />;
  return (
    <Badge color={COLOURS[state]} size={size} flex="none" miw="max-content" leftSection={mark} data-state={state}>
      {t(`environments.states.${state}`)}
    </Badge>
  );
}
