import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { BUILT_IN, builtInsUsed } from "@/features/parameters/parameters";

import { ArgumentList } from "./ArgumentList";

/** The values that a run's copy of a pipeline was given, if it has any use for them. */
export function RunArguments({ graph }: { graph: Schemas["Graph"] }) {
  const { t } = useTranslation();
  const used = builtInsUsed(graph);
  const unused: string[] = BUILT_IN.filter((name) => !used.includes(name));
  const values = Object.entries(graph.arguments ?? {}).filter(([name]) => !unused.includes(name));
  if (values.length === 0) return null;
  return (
    <Section title={t("parameters.title")}>
      <ArgumentList values={Object.fromEntries(values)} />
    </Section>
  );
}
