import { Tabs } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Outlet, useLocation, useNavigate } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Secret } from "@/components/Secret";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { type Endpoint, useEndpoint } from "@/features/endpoints/api/endpoints";
import { DriftWarnings } from "@/features/endpoints/components/DriftWarnings";
import { EndpointActions } from "@/features/endpoints/components/EndpointActions";
import { EndpointNotice } from "@/features/endpoints/components/EndpointNotice";
import { useFreshKey } from "@/features/endpoints/freshKey";
import { type TabContext, TABS } from "@/features/endpoints/tabs";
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
  const navigate = useNavigate();
  const { version, candidate } = endpoint;
  const [secret, setSecret] = useFreshKey(endpoint.id);
  const home = to.endpoint(endpoint.id);
  const open = useLocation().pathname.slice(home.length).split("/")[1] || TABS[0];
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
          {candidate &&
            t(`rollout.onTrial.${candidate.trial}`, { number: candidate.version, percent: candidate.percent })}
          {endpoint.predict_url}
        </Facts>
      }
    >
      <EndpointNotice endpoint={endpoint} />
      <DriftWarnings endpointId={endpoint.id} />
      {secret && <Secret title={t("keys.created")} value={secret} />}
      <Tabs value={open} onChange={(tab) => void navigate(tab === TABS[0] ? home : `${home}/${tab}`)}>
        <Tabs.List>
          {TABS.map((tab) => (
            <Tabs.Tab key={tab} value={tab}>
              {t(`endpointTabs.${tab}`)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={open} pt="md" display="grid" style={{ gap: 16, gridTemplateColumns: "minmax(0, 1fr)" }}>
          <Outlet context={{ endpoint, secret, setSecret } satisfies TabContext} />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
