import { Box, Text } from "@mantine/core";
import { Fragment, type ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import type { Batch } from "@/features/batches/api/batches";

import { VersionLink } from "./VersionLink";

const MOST_NAMED = 12;

export function Details({ batch: { model, alias, dataset, result, keep, inputs } }: { batch: Batch }) {
  const { t } = useTranslation();
  const listed = (names: string[]) =>
    names.length > MOST_NAMED
      ? t("batches.andMore", { names: names.slice(0, MOST_NAMED).join(", "), more: names.length - MOST_NAMED })
      : names.join(", ");
  const fed = Object.entries(inputs).filter(([name, columns]) => columns.length > 1 || columns[0] !== name);
  const rows: [string, ReactNode][] = [
    [t("batches.model"), <VersionLink key="model" of="model" link={model} />],
    [t("batches.alias"), alias],
    [t("batches.dataset"), <VersionLink key="dataset" of="dataset" link={dataset} />],
    [t("batches.result"), result && <VersionLink key="result" of="dataset" link={result} />],
    [t("batches.keptColumns"), listed(keep) || t("common.none")],
    [t("batches.inputs"), fed.map(([name, columns]) => `${name} ← ${listed(columns)}`).join("\n")],
  ];
  return (
    <Section title={t("batches.lineage")}>
      <Box component="dl" m={0} display="grid" style={{ gridTemplateColumns: "auto minmax(0, 1fr)", gap: "6px 20px" }}>
        {rows
          .filter(([, value]) => Boolean(value))
          .map(([label, value]) => (
            <Fragment key={label}>
              <Text component="dt" c="dimmed">
                {label}
              </Text>
              <Text component="dd" m={0} style={{ overflowWrap: "anywhere", whiteSpace: "pre-line" }}>
                {value}
              </Text>
            </Fragment>
          ))}
      </Box>
    </Section>
  );
}
