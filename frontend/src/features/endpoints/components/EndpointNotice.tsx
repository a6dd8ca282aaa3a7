import { Alert, Loader } from "@mantine/core";
import { IconAlertCircle, IconInfoCircle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Endpoint } from "@/features/endpoints/api/endpoints";

const BUSY = { color: "blue", icon: <Loader size={16} color="blue" /> };

const LOOKS = {
  starting: BUSY,
  updating: BUSY,
  failed: { color: "red", icon: <IconAlertCircle /> },
  stopped: { color: "gray", icon: <IconInfoCircle /> },
};

/** Why an endpoint is not simply ready. */
export function EndpointNotice({ endpoint: { state, reason, serving_version } }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  if (state === "ready") return null;
  const serving =
    state !== "stopped" && serving_version !== null && t("endpoints.stillServing", { number: serving_version });
  return (
    <Alert {...LOOKS[state]} role="status" py="sm">
      {[t(`endpoints.notice.${state}`), reason, serving].filter(Boolean).join(" ")}
    </Alert>
  );
}
