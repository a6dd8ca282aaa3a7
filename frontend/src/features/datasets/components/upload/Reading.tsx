import { Paper, Text } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { Loading } from "@/components/Loaded";
import { Section } from "@/components/Section";
import type { Kinds, Options } from "@/features/datasets/kinds";

import { TableOptions } from "./TableOptions";
import { TablePreview } from "./TablePreview";

interface Props {
  query: UseQueryResult<Schemas["PreviewOut"]>;
  kinds: Kinds;
  options: Options;
  onChange: (options: Options) => void;
}

/** How a file would be read, and the means to say otherwise. */
export function Reading({ query, kinds, options, onChange }: Props) {
  const { t } = useTranslation();
  // An option that makes the file unreadable must leave its own field on the page, to be changed back.
  const [last, setLast] = useState(query.data);
  if (query.data && query.data !== last) setLast(query.data);

  if (!query.error && !last?.kind && !last?.too_large) {
    return (
      <Paper withBorder>
        <Text c="dimmed" px="md" pt="md">
          {t(last && !query.isFetching ? "reading.onceWhole" : "upload.reading")}
        </Text>
        <Loading />
      </Paper>
    );
  }
  if (last?.kind && last.other) {
    const Preview = kinds[last.kind]?.Preview;
    return (
      <>
        <ErrorNote error={query.error} />
        {Preview && <Preview preview={last.other} options={options} onChange={onChange} />}
      </>
    );
  }
  const stale = query.isPlaceholderData || query.isError;
  return (
    <>
      <ErrorNote error={query.error} />
      <Section title={t("reading.title")} description={t(last?.too_large ? "reading.tooLarge" : "reading.description")}>
        <TableOptions preview={last?.table} options={options} onChange={onChange} />
      </Section>
      {last?.table && <TablePreview preview={last.table} options={options} onChange={onChange} stale={stale} />}
    </>
  );
}
