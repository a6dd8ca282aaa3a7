import { Select, SimpleGrid, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { type Source, useSources } from "@/features/sweeps/api/sources";
import { useProjectId, useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function SourcePicker() {
  return (
    <SimpleGrid cols={2}>
      <OfKind kind="job" />
      <OfKind kind="pipeline" />
    </SimpleGrid>
  );
}

function OfKind({ kind }: { kind: Source["kind"] }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const format = useFormat();
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const found = useSources(useProjectId(), kind, search);
  return (
    <Section title={t(`sweeps.form.source.${kind}`)} description={t(`sweeps.form.sourceText.${kind}`)}>
      <Select
        searchable
        aria-label={t(`sweeps.form.choose.${kind}`)}
        placeholder={t(`sweeps.form.choose.${kind}`)}
        nothingFoundMessage={t(
          found.isFetching ? "common.loading" : typed ? "list.noMatch" : `sweeps.form.none.${kind}`,
        )}
        error={found.error?.message}
        // Jobs often share a name.
        data={found.data?.map(({ id, name, created_at }) => ({
          value: id,
          label: kind === "job" ? `${name} · ${format.dateTime(created_at)}` : name,
        }))}
        value={null}
        onSearchChange={setTyped}
        onChange={(id) => id && void navigate(to.newSweep(kind === "job" ? { job: id } : { pipeline: id }))}
      />
      <Text mt="sm">
        {kind === "job" ? (
          <TextLink to={to.newJob()}>{t("sweeps.form.submitFirst")}</TextLink>
        ) : (
          <TextLink to={to.pipelines}>{t("sweeps.form.drawFirst")}</TextLink>
        )}
      </Text>
    </Section>
  );
}
