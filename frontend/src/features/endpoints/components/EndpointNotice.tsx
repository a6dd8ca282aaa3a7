import { Alert, Loader } from "@mantine/core";
import { IconAlertCircle, IconInfoCircle, IconMoon } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { useWorkload } from "@/features/workloads/api/workloads";
import { Waiting } from "@/features/workloads/components/Waiting";

const BUSY = { color: "blue", icon: <Loader size={16} color="blue" /> };

const LOOKS = {
  starting: BUSY,
  updating: BUSY,
  failed: { color: "red", icon: <IconAlertCircle /> },
  asleep: { color: "indigo", icon: <IconMoon /> },
  stopped: { color: "gray", icon: <IconInfoCircle /> },
};

/** Why an endpoint is not simply ready. */
export function EndpointNotice({ endpoint }: { endpoint: Endpoint }) {
  return endpoint.state === "ready" ? null : <Unready endpoint={endpoint} state={endpoint.state} />;
}

function Unready({ endpoint, state }: { endpoint: Endpoint; state: keyof typeof LOOKS }) {
  const { t } = useTranslation();
  const { reason, serving_version, workload_id, replicas, candidate } = endpoint;
  const replica = useWorkload(replicas.find((each) => each.state === "queued")?.id ?? workload_id).data;
  const isTidying = serving_version === endpoint.version.number;
  const news =
    state === "updating" && isTidying
      ? t(candidate ? "rollout.preparing" : "rollout.retiring")
      : t(`endpoints.notice.${state}`);
  const queued = replica?.state === "queued" && (state === "starting" || state === "updating");
  const serving =
    state !== "stopped" &&
    state !== "asleep" &&
    serving_version !== null &&
    t("endpoints.stillServing", { number: serving_version });
  return (
    <>
      {(!queued || serving) && (
        <Alert {...LOOKS[state]} role="status" py="sm">
          {[news, !queued && reason, serving].filter(Boolean).join(" ")}
        </Alert>
      )}
      {queued && <Waiting workload={replica} />}
    </>
  );
}
