import {
  Autocomplete,
  Group,
  Loader,
  Paper,
  SegmentedControl,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
} from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import type { Job } from "@/features/jobs/api/jobs";
import { type Snapshot, useEntries, useSnapshot } from "@/features/jobs/api/snapshots";
import { splitArguments } from "@/features/jobs/arguments";
import { SnapshotFacts } from "@/features/jobs/components/SnapshotFacts";
import { AS_CODE } from "@/lib/fields";
import { useProjectPaths } from "@/lib/route";

import type { DraftProps } from "./fields";
import { GitSource } from "./GitSource";
import { UploadSource } from "./UploadSource";

export type Origin = "same" | "upload" | "git";

interface Props extends DraftProps {
  /** The job that the form started from. */
  like: Job | undefined;
  origin: Origin;
  onOrigin: (origin: Origin) => void;
}

export function CodeFields({ draft, onChange, like, origin, onOrigin }: Props) {
  const { t } = useTranslation();
  const [leftOut, setLeftOut] = useState(0);
  const { data: snapshot, error } = useSnapshot(draft.snapshotId);
  const runnable = useEntries(snapshot).data;
  const origins = [...(like ? (["same"] as const) : []), "upload", "git"] as const;

  function onSnapshot(snapshotId: string | null, ignored = 0) {
    onChange({ snapshotId });
    setLeftOut(ignored);
  }

  return (
    <Section
      title={t("jobs.code.title")}
      actions={
        <SegmentedControl<Origin>
          size="xs"
          aria-label={t("jobs.code.origin")}
          data={origins.map((value) => ({ value, label: t(`jobs.code.origins.${value}`) }))}
          value={origin}
          onChange={(next) => {
            onOrigin(next);
            onSnapshot(next === "same" ? (like?.snapshot?.id ?? null) : null);
          }}
        />
      }
    >
      <Stack gap="sm">
        {origin === "upload" && <UploadSource onSnapshot={onSnapshot} />}
        {origin === "git" && (
          <GitSource like={like?.snapshot} fetching={snapshot?.state === "fetching"} onSnapshot={onSnapshot} />
        )}
        {snapshot && <Status snapshot={snapshot} leftOut={leftOut} />}
        <ErrorNote error={error} />
        <SimpleGrid cols={2} spacing="sm">
          <Autocomplete
            {...AS_CODE}
            label={t("jobs.code.entry")}
            placeholder={runnable?.default ?? (origin === "same" ? like?.filename : t("jobs.code.entryHint"))}
            disabled={origin === "same" && !like?.snapshot}
            error={runnable && !runnable.default && !draft.entry.trim() && t("jobs.code.chooseEntry")}
            data={runnable?.entries ?? []}
            value={draft.entry}
            onChange={(entry) => onChange({ entry })}
          />
          <TextInput
            {...AS_CODE}
            label={t("jobs.arguments")}
            placeholder="--epochs 20"
            error={splitArguments(draft.line) === null && t("jobs.unclosed")}
            value={draft.line}
            onChange={({ target }) => onChange({ line: target.value })}
          />
        </SimpleGrid>
      </Stack>
    </Section>
  );
}

function Status({ snapshot, leftOut }: { snapshot: Snapshot; leftOut: number }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { state, reason, checkout_id } = snapshot;
  if (state === "failed") return <ErrorNote error={{ message: reason }} />;
  if (state === "deleted") return <ErrorNote error={{ message: t("jobs.code.deletedText") }} />;
  return (
    <Paper role="status" px="sm" py="xs" bg="var(--mantine-color-default-hover)">
      <Group gap="xs" wrap="nowrap">
        {state === "ready" ? (
          <IconCircleCheck size={18} color="var(--mantine-color-teal-6)" style={{ flex: "none" }} />
        ) : (
          <Loader size={16} />
        )}
        <Text component="div" miw={0} flex={1} style={{ overflowWrap: "anywhere" }}>
          {state === "ready" ? <SnapshotFacts snapshot={snapshot} /> : reason || t("jobs.code.fetching")}
          {leftOut > 0 && (
            <Text size="xs" c="dimmed">
              {t("jobs.code.leftOut", { count: leftOut })}
            </Text>
          )}
        </Text>
        {state === "fetching" && checkout_id && <TextLink to={to.job(checkout_id)}>{t("log.title")}</TextLink>}
      </Group>
    </Paper>
  );
}
