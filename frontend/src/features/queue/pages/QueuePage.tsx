import { Badge, Tabs } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Page } from "@/components/Page";
import { useUser } from "@/features/auth/api/session";
import { useQueue, useRunning } from "@/features/queue/api/queue";
import { Running } from "@/features/queue/components/Running";
import { Waiting } from "@/features/queue/components/Waiting";
import { SimulatedNote } from "@/features/resources/components/Simulated";
import { TeamFilter, useTeamFilter } from "@/features/resources/components/TeamFilter";
import { useAmounts } from "@/features/resources/useAmounts";
import { useChoice, useParameters } from "@/lib/choice";
import { useListing } from "@/lib/listing";

const TABS = ["waiting", "running"] as const;

export function QueuePage() {
  const { t } = useTranslation();
  const { amount } = useAmounts();
  const [open] = useChoice("show", TABS, "waiting");
  const [, update] = useParameters();
  const listing = useListing();
  const team = useTeamFilter();
  // The tab that is closed needs only its count.
  const asked = (tab: typeof open) => (tab === open ? listing.query : { limit: 1 });
  const lists = {
    waiting: useQueue({ ...asked("waiting"), team_id: team }),
    running: useRunning({ ...asked("running"), team }),
  };
  return (
    <Page
      title={t("nav.queue")}
      description={t(useUser()?.is_admin ? "queue.descriptionForAdmins" : "queue.description")}
      badge={<SimulatedNote />}
      actions={<TeamFilter />}
    >
      <Tabs value={open} onChange={(show) => update({ show, page: null, search: null })}>
        <Tabs.List>
          {TABS.map((tab) => (
            <Tabs.Tab
              key={tab}
              value={tab}
              rightSection={
                lists[tab].data && (
                  <Badge color="gray" size="sm" miw="max-content">
                    {amount(lists[tab].data.count)}
                  </Badge>
                )
              }
            >
              {t(`queue.tabs.${tab}`)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={open} pt="md">
          {open === "waiting" ? (
            <Waiting listing={listing} queue={lists.waiting} />
          ) : (
            <Running listing={listing} running={lists.running} />
          )}
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
