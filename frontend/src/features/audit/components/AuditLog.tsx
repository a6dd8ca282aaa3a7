import { Badge, Group, Select, Text, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import type { Schemas } from "@/api/client";
import { PagedList } from "@/components/PagedList";
import { useActions, useEntries } from "@/features/audit/api/entries";
import { describeDetails } from "@/features/audit/details";
import { actionChoices, startOf } from "@/features/audit/filters";
import { TeamSelect } from "@/features/teams/components/TeamSelect";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

type Entry = Schemas["AuditEntryOut"];

const ENDINGS = /\.(fail|delete|remove|revoke|deactivate|cancel|stop)/;
const BY_VISITORS = ["login.fail", "password.mail_link"];

/** The whole log, or one team's. Its filters are kept in the address. */
export function AuditLog({ teamId }: { teamId?: string }) {
  const { t } = useTranslation();
  const format = useFormat();
  const listing = useListing();
  const [params, setParams] = useSearchParams();
  const { team, actor, action, from, to }: Record<string, string | undefined> = Object.fromEntries(params);
  const filters = { team_id: teamId ?? team, actor, action, since: startOf(from), until: startOf(to, 1) };
  const entries = useEntries({ ...listing.query, ...filters });
  const actions = actionChoices(useActions().data ?? []);

  function filter(name: string, value: string | null) {
    const next = Object.entries({ ...Object.fromEntries(params), [name]: value ?? "", page: "" });
    setParams(
      next.filter(([, text]) => text),
      { replace: true },
    );
  }
  const filterActor = useDebouncedCallback((name: string) => filter("actor", name.trim()), 250);

  return (
    <>
      <Group gap="sm" grow>
        <TextInput
          label={t("audit.who")}
          placeholder={t("audit.anyone")}
          defaultValue={actor}
          onChange={({ target }) => filterActor(target.value)}
        />
        <Select
          searchable
          clearable
          label={t("audit.action")}
          placeholder={t("audit.anything")}
          clearButtonProps={{ "aria-label": t("audit.anything") }}
          data={actions}
          value={action ?? null}
          onChange={(value) => filter("action", value)}
        />
        {!teamId && (
          <TeamSelect
            clearable
            least="admin"
            placeholder={t("audit.anyTeam")}
            clearButtonProps={{ "aria-label": t("audit.anyTeam") }}
            value={team ?? null}
            onChange={(id) => filter("team", id)}
          />
        )}
        {(["from", "to"] as const).map((end) => (
          <TextInput
            key={end}
            type="date"
            label={t(`audit.${end}`)}
            defaultValue={params.get(end) ?? ""}
            onChange={({ target }) => filter(end, target.value)}
          />
        ))}
      </Group>
      <PagedList
        listing={listing}
        query={entries}
        searchHint={t("audit.search")}
        columns={[
          {
            title: t("audit.when"),
            cell: ({ created_at }) => (
              <time dateTime={created_at} style={{ whiteSpace: "nowrap" }}>
                {format.dateTime(created_at)}
              </time>
            ),
          },
          { title: t("audit.who"), cell: (entry) => <Actor entry={entry} /> },
          { title: t("audit.action"), width: 220, cell: (entry) => <Action entry={entry} /> },
          {
            title: t("audit.what"),
            cell: (entry) => <TwoLines main={entry.target_name} note={describeDetails(entry, format.dateTime)} />,
          },
          {
            title: t("audit.where"),
            cell: (entry) => <TwoLines main={entry.team_name || "—"} note={entry.project_name} />,
          },
        ]}
      />
    </>
  );
}

function Actor({ entry: { actor_name, action, address } }: { entry: Entry }) {
  const { t } = useTranslation();
  if (actor_name) return <TwoLines main={actor_name} note={address} />;
  if (BY_VISITORS.includes(action)) return <TwoLines main={t("audit.visitor")} note={address} />;
  return (
    <Text span inherit c="dimmed">
      {t("audit.automatic")}
    </Text>
  );
}

function Action({ entry: { action, times } }: { entry: Entry }) {
  return (
    <Group gap={6} wrap="nowrap">
      <Badge color={ENDINGS.test(action) ? "red" : "gray"} ff="monospace" tt="none" flex="none">
        {action}
      </Badge>
      {times > 1 && <Text size="xs">×{times}</Text>}
    </Group>
  );
}

function TwoLines({ main, note }: { main: string; note: string }) {
  return (
    <>
      {main}
      <Text size="xs" c="dimmed">
        {note}
      </Text>
    </>
  );
}
