import { Box, Stack } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Secret } from "@/components/Secret";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { type Endpoint, isChanging, QUIET_INTERVAL, useEndpoint } from "@/features/endpoints/api/endpoints";
import { CurlSnippet } from "@/features/endpoints/components/CurlSnippet";
import { EndpointActions } from "@/features/endpoints/components/EndpointActions";
import { EndpointNotice } from "@/features/endpoints/components/EndpointNotice";
import type { ChosenImage } from "@/features/endpoints/components/ImageInput";
import { Keys } from "@/features/endpoints/components/Keys";
import { TryForm } from "@/features/endpoints/components/TryForm";
import { useFreshKey } from "@/features/endpoints/freshKey";
import { toRow } from "@/features/endpoints/request";
import { Log } from "@/features/workloads/components/Log";
import { plainText } from "@/lib/format";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function EndpointPage() {
  return (
    <Loaded query={useEndpoint(useRouteParam("endpointId"))} page>
      {(endpoint) => <EndpointView key={endpoint.id} endpoint={endpoint} />}
    </Loaded>
  );
}

function EndpointView({ endpoint }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { version, manifest } = endpoint;
  const [secret, setSecret] = useFreshKey(endpoint.id);
  const [typed, setTyped] = useState(new Map<string, string>());
  const examples = new Map(manifest.inputs.map((field) => [field.name, plainText(field.example)]));
  const textOf = (name: string) => typed.get(name) ?? examples.get(name) ?? "";
  const [images, setImages] = useState(new Map<string, ChosenImage | undefined>());
  const row = toRow(manifest.inputs, (name) => images.get(name)?.dataUrl ?? textOf(name));
  const files = new Map(
    manifest.inputs
      .filter(({ type }) => type === "image")
      .map(({ name }) => [name, images.get(name)?.file.name ?? "image.png"]),
  );
  return (
    <Page
      title={endpoint.name}
      badge={<StateBadge state={endpoint.state} size="lg" />}
      parent={{ label: t("nav.endpoints"), to: to.endpoints }}
      actions={<EndpointActions endpoint={endpoint} />}
      description={
        <Facts>
          <TextLink to={to.model(version.model_id, version.number)}>
            {t("models.named", { name: version.name, number: version.number })}
          </TextLink>
          {endpoint.predict_url}
        </Facts>
      }
    >
      <EndpointNotice endpoint={endpoint} />
      {secret && <Secret title={t("keys.created")} value={secret} />}
      <Box
        display="grid"
        style={{ gridTemplateColumns: "minmax(0, 1.15fr) minmax(0, 1fr)", gap: 16, alignItems: "start" }}
      >
        <TryForm
          endpoint={endpoint}
          row={row}
          textOf={textOf}
          onType={(name, text) => setTyped(new Map(typed).set(name, text))}
          images={images}
          onImage={(name, image) => setImages((chosen) => new Map(chosen).set(name, image))}
        />
        <Stack>
          <CurlSnippet url={endpoint.predict_url} secret={secret} row={row} files={files} />
          <Keys
            endpointId={endpoint.id}
            onCreated={setSecret}
            onRevoked={(hint) => secret?.startsWith(hint) && setSecret(undefined)}
          />
        </Stack>
      </Box>
      <Log
        title={t("endpoints.log")}
        workloadId={endpoint.workload_id}
        interval={isChanging(endpoint) ? undefined : QUIET_INTERVAL}
      />
    </Page>
  );
}
