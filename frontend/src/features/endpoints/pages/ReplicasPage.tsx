import { Badge, Button, Code, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import { DataTable } from "@/components/DataTable";
import { Figure, Figures } from "@/components/Figures";
import { Section } from "@/components/Section";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { type Endpoint, isChanging, QUIET_INTERVAL } from "@/features/endpoints/api/endpoints";
import { useEndpointTab } from "@/features/endpoints/tabs";
import { gpuAmount } from "@/features/workloads/choice";
import { Log } from "@/features/workloads/components/Log";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function ReplicasPage() {
  const { t } = useTranslation();
  const { endpoint } = useEndpointTab();
  const [params, setParams] = useSearchParams();
  const logged = params.get("log") ?? endpoint.workload_id;
  return (
    <>
      <Scale endpoint={endpoint} />
      <Section flush title={t("endpointTabs.replicas")}>
        {endpoint.replicas.length === 0 ? (
          <Text c="dimmed" px="md" pb="md">
            {t("replicas.none")}
          </Text>
        ) : (
          <DataTable
            items={endpoint.replicas}
            rowKey={(replica) => replica.id}
            columns={[
              { title: t("replicas.replica"), cell: ({ id }) => <Code>{id}</Code> },
              { title: t("common.version"), cell: ({ version: number }) => t("common.versionNumber", { number }) },
              {
                title: t("common.state"),
                cell: ({ state }) =>
                  state === "draining" ? (
                    <Badge color="gray">{t("rollout.roles.draining")}</Badge>
                  ) : (
                    <StateBadge state={state === "running" ? "ready" : state} />
                  ),
              },
              { title: t("rollout.why"), cell: ({ reason }) => reason },
              {
                title: t("common.actions"),
                align: "right",
                cell: ({ id }) => (
                  <Button
                    variant={id === logged ? "light" : "subtle"}
                    size="compact-xs"
                    aria-pressed={id === logged}
                    onClick={() => setParams({ log: id }, { replace: true })}
                  >
                    {t("replicas.showLog")}
                  </Button>
                ),
              },
            ]}
          />
        )}
      </Section>
      {logged && (
        <Log
          key={logged}
          title={t("endpoints.log")}
          workloadId={logged}
          interval={isChanging(endpoint) ? undefined : QUIET_INTERVAL}
        />
      )}
    </>
  );
}

function Scale({ endpoint }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  const format = useFormat();
  const settingsAt = `${useProjectPaths().endpoint(endpoint.id)}/settings`;
  const { min_replicas: min, max_replicas: max, target_concurrency, cpus, gpus, gpu_model } = endpoint.settings;
  return (
    <Figures>
      <Figure
        label={t("replicas.ready")}
        value={format.count(endpoint.ready_replicas)}
        note={t(endpoint.candidate ? "replicas.wantedBesideTrial" : "replicas.wanted", {
          number: endpoint.wanted_replicas,
        })}
      />
      <Figure
        label={t("replicas.load")}
        value={format.measure(endpoint.concurrency)}
        note={t("replicas.target", { number: format.measure(target_concurrency) })}
      />
      <Figure
        label={t("replicas.bounds")}
        value={min === max ? String(min) : `${min}–${max}`}
        note={<TextLink to={settingsAt}>{t(min === max ? "replicas.fixed" : "replicas.changeBounds")}</TextLink>}
      />
      <Figure
        label={t("replicas.each")}
        value={gpus ? gpuAmount(gpus) : format.measure(cpus)}
        beside={gpus ? gpu_model || "GPU" : "CPU"}
        note={t("replicas.quota")}
      />
    </Figures>
  );
}
