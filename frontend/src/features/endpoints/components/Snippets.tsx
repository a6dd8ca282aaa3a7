import { Anchor, Code, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { CopyButton } from "@/components/CopyButton";
import { Section } from "@/components/Section";
import { descriptionAddress } from "@/features/endpoints/api/calls";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { KEY_VARIABLE } from "@/features/endpoints/request";
import {
  type Ask,
  bodyOf,
  type ClientName,
  clientsFor,
  needsRequestFile,
  REQUEST_FILE,
  snippet,
} from "@/features/endpoints/snippets";

import { SaveButton } from "./SaveButton";

const NAMES = {
  curl: "curl",
  python: "Python",
  tritonHttp: "Triton HTTP",
  tritonGrpc: "Triton gRPC",
  tensorflow: "TF Serving",
};
const PACKAGES = {
  curl: null,
  python: "requests",
  tritonHttp: "'tritonclient[http]'",
  tritonGrpc: "'tritonclient[grpc]'",
  tensorflow: "requests",
};

export function Snippets({ endpoint, secret, ask }: { endpoint: Endpoint; secret: string | undefined; ask: Ask }) {
  const { t } = useTranslation();
  const [wanted, setWanted] = useState<ClientName>("curl");
  const clients = clientsFor(ask);
  const client = clients.includes(wanted) ? wanted : "curl";
  const code = snippet(client, endpoint, secret, ask);
  const packages =
    PACKAGES[client] && PACKAGES[client] + (/^import numpy.*\nimport requests/m.test(code) ? " numpy" : "");
  return (
    <Section
      title={t("curl.title")}
      description={t("calls.description")}
      actions={<CopyButton key={client} text={code} label={t(client === "curl" ? "curl.copy" : "calls.copy")} />}
    >
      <Stack gap="xs">
        <SegmentedControl
          size="xs"
          aria-label={t("calls.client")}
          data={clients.map((value) => ({ value, label: NAMES[value] }))}
          value={client}
          onChange={(next) => setWanted(clients.find((each) => each === next) ?? "curl")}
        />
        <Code
          block
          tabIndex={0}
          mah={400}
          fz={11.5}
          bg="dark.9"
          c="dark.0"
          p="sm"
          style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere", colorScheme: "dark" }}
        >
          {code}
        </Code>
        {client === "curl" && ask.kind === "tensors" && needsRequestFile(ask) && (
          <Group justify="space-between" wrap="nowrap">
            <Text size="xs" c="dimmed">
              {t("calls.longBody")}
            </Text>
            <SaveButton label={REQUEST_FILE} filename={REQUEST_FILE} json={() => bodyOf(ask.tensors)} />
          </Group>
        )}
        {packages && (
          <Text size="xs" c="dimmed">
            {t("calls.needs")} <Code>pip install {packages}</Code>
          </Text>
        )}
        {!secret && (
          <Text size="xs" c="dimmed">
            {t("curl.noKey", { variable: KEY_VARIABLE })}
          </Text>
        )}
        <Anchor
          href={descriptionAddress(endpoint.id)}
          download={`${endpoint.name}.openapi.json`}
          fz="xs"
          w="fit-content"
        >
          {t("calls.openapi")}
        </Anchor>
      </Stack>
    </Section>
  );
}
