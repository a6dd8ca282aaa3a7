import { Badge, Checkbox, Group, Menu, Text } from "@mantine/core";
import { IconCheck, IconNotebook } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { Section } from "@/components/Section";
import { type Notebook, useAllNotebooks, useSetNetwork } from "@/features/notebooks/api/notebooks";
import { usePolicy } from "@/features/notebooks/api/policy";
import { NotebookMenu, StopButton } from "@/features/notebooks/components/Actions";
import { Obstacles } from "@/features/notebooks/components/Obstacles";
import { PolicyForm } from "@/features/notebooks/components/PolicyForm";
import { useColumns } from "@/features/notebooks/useColumns";
import { useParameters } from "@/lib/choice";
import { useListing } from "@/lib/listing";

const NETWORK = { site: null, on: true, off: false };

/** For site admins: the rules that every notebook follows, and the notebooks of every project. */
export function AllNotebooksPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const [params, update] = useParameters();
  const active = params.has("active") || undefined;
  const { state, owner, size, used } = useColumns();
  return (
    <Page title={t("nav.notebooks")} description={t("notebooks.policy.description")}>
      <Obstacles />
      <Section title={t("notebooks.policy.title")} description={t("notebooks.policy.text")}>
        <Loaded query={usePolicy()}>{(policy) => <PolicyForm policy={policy} />}</Loaded>
      </Section>
      <PagedList
        listing={listing}
        query={useAllNotebooks({ ...listing.query, active })}
        filters={
          <Checkbox
            ml="xs"
            label={t("notebooks.onlyActive")}
            checked={active ?? false}
            onChange={({ target }) => update({ active: target.checked ? "1" : null, page: null })}
          />
        }
        empty={!active && <Empty icon={IconNotebook} title={t("notebooks.empty")} text={t("notebooks.noneOnSite")} />}
        columns={[
          { title: t("common.name"), cell: (notebook) => <Name notebook={notebook} /> },
          state,
          size,
          owner,
          used,
          {
            title: t("common.actions"),
            align: "right",
            cell: (notebook) => (
              <Group gap={6} justify="flex-end" wrap="nowrap">
                <StopButton notebook={notebook} size="compact-sm" fz="xs" />
                <RowMenu notebook={notebook} />
              </Group>
            ),
          },
        ]}
      />
    </Page>
  );
}

function Name({ notebook: { name, project, node, network, network_override } }: { notebook: Notebook }) {
  const { t } = useTranslation();
  return (
    <>
      <Text component="div" fw={540}>
        {name}{" "}
        {network_override !== null && (
          <Badge color={network ? "teal" : "orange"}>
            {t(network ? "notebooks.network.onBadge" : "notebooks.network.offBadge")}
          </Badge>
        )}
      </Text>
      <Text size="xs" c="dimmed">
        {[project, node && t("notebooks.onNode", { node })].filter(Boolean).join(" · ")}
      </Text>
    </>
  );
}

function RowMenu({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const setNetwork = useSetNetwork(notebook.id);
  return (
    <NotebookMenu notebook={notebook} inRow>
      <Menu.Label>{t("notebooks.network.title")}</Menu.Label>
      {(["site", "on", "off"] as const).map((choice) => {
        const current = NETWORK[choice] === notebook.network_override;
        return (
          <Menu.Item
            key={choice}
            aria-current={current}
            leftSection={<IconCheck size={15} opacity={current ? 1 : 0} />}
            onClick={() => setNetwork.mutate(NETWORK[choice])}
          >
            {t(`notebooks.network.${choice}`)}
          </Menu.Item>
        );
      })}
      <Menu.Divider />
    </NotebookMenu>
  );
}
