import { Alert, Box, Stack, Text } from "@mantine/core";
import {
  IconAlertCircle,
  IconBolt,
  IconClockX,
  IconPackageOff,
  IconPlugConnectedX,
  IconServerOff,
  IconStack3,
  IconZzz,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import type { Workload } from "@/features/workloads/api/workloads";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

type Failure = Schemas["FailureOut"];

const WRAPPED = { whiteSpace: "pre-wrap", overflowWrap: "anywhere" } as const;

const PICTURES = {
  exit: IconAlertCircle,
  out_of_memory: IconStack3,
  time_limit: IconClockX,
  lost_node: IconServerOff,
  signal: IconBolt,
  hang: IconZzz,
  lost_peer: IconPlugConnectedX,
  environment: IconPackageOff,
  other: IconAlertCircle,
};

/** How a workload failed, why it is in the queue again, or that it seems to be hung. It shows nothing otherwise. */
export function FailureNote({ workload }: { workload: Workload }) {
  if (workload.hung_since) return <Hung since={workload.hung_since} />;
  return workload.failure && <Failed workload={workload} failure={workload.failure} />;
}

function Failed({ workload, failure }: { workload: Workload; failure: Failure }) {
  const { t } = useTranslation();
  const { kind, attempt, rank, node, last_lines } = failure;
  const { retries, workers } = workload.hardware;
  const title = useTitle(failure);
  const final = workload.state === "failed";
  const Picture = PICTURES[kind];
  return (
    <Alert
      color={final ? "red" : "orange"}
      icon={<Picture />}
      title={final ? title : t("failure.inAttempt", { number: attempt, title })}
      data-failure={kind}
      styles={{ body: { minWidth: 0 } }}
    >
      <Stack gap="xs">
        {final && <div style={WRAPPED}>{workload.reason}</div>}
        {last_lines.length > 0 && <LastLines lines={last_lines} />}
        <Text component="div" size="xs" c="dimmed">
          <Facts>
            {t("failure.node", { node })}
            {workers > 1 && t("failure.worker", { rank })}
            {retries > 0 && t("failure.retried", { used: workload.retried, retries })}
            {kind !== "exit" && kind !== "other" && t(`failure.hints.${kind}`)}
          </Facts>
        </Text>
      </Stack>
    </Alert>
  );
}

function useTitle({ kind, exit_code: code, signal }: Failure) {
  const { t } = useTranslation();
  if (kind === "exit" && code === null) return t("failure.titles.exitUnknown");
  if (kind === "signal" && signal === null) return t("failure.titles.signalUnknown");
  return t(`failure.titles.${kind}`, { code, signal });
}

function LastLines({ lines }: { lines: string[] }) {
  const { t } = useTranslation();
  return (
    // A reversed column starts scrolled to its end.
    <Box
      role="group"
      aria-label={t("failure.lastLines")}
      tabIndex={0}
      display="flex"
      mah={150}
      bg="var(--mantine-color-body)"
      bdrs="sm"
      style={{ flexDirection: "column-reverse", overflow: "auto" }}
    >
      <Box component="pre" m={0} px="sm" py="xs" fz={12} lh={1.6} ff="monospace" style={WRAPPED}>
        {lines.join("\n")}
      </Box>
    </Box>
  );
}

function Hung({ since }: { since: string }) {
  const { t } = useTranslation();
  const format = useFormat();
  const seconds = Math.max(1, Math.round((useNow(1000) - Date.parse(since)) / 1000));
  return (
    <Alert role="status" color="orange" icon={<IconZzz />} title={t("failure.hungTitle")}>
      {t("failure.hungText", { duration: format.duration(seconds) })}
    </Alert>
  );
}
