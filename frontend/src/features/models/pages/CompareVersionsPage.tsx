import { Alert, Group, Select, SimpleGrid, Text } from "@mantine/core";
import { IconArrowRight, IconCheck } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Warnings } from "@/features/datasets/components/Warnings";
import { useComparison, useModel } from "@/features/models/api/models";
import { Changes, MetricChanges } from "@/features/models/components/Changes";
import { Lineage } from "@/features/models/components/Lineage";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function CompareVersionsPage() {
  const id = useRouteParam("modelId");
  const [params] = useSearchParams();
  const comparison = useComparison(id, {
    base: params.get("base") ?? undefined,
    other: params.get("other") ?? undefined,
  });
  return (
    <Loaded query={useModel(id)} page>
      {(model) => (
        <Loaded query={comparison} page>
          {(found) => <Comparison model={model} found={found} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function Comparison({ model, found }: { model: Schemas["ModelDetail"]; found: Schemas["VersionComparison"] }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [, setParams] = useSearchParams();
  const numbers = { base: found.base.number, other: found.other.number };
  const choices = model.versions.map(({ number, aliases }) => ({
    value: String(number),
    label: [t("common.versionNumber", { number }), ...aliases].join(" · "),
  }));
  const choice = (side: "base" | "other") => (
    <Select
      w={210}
      aria-label={t(`comparison.${side}`)}
      allowDeselect={false}
      data={choices}
      value={String(numbers[side])}
      onChange={(value) => setParams({ base: String(numbers.base), other: String(numbers.other), [side]: value ?? "" })}
    />
  );
  const signature = [
    ...found.model,
    ...found.inputs.map((one) => ({ ...one, name: t("comparison.input", { name: one.name }) })),
    ...found.outputs.map((one) => ({ ...one, name: t("comparison.output", { name: one.name }) })),
  ];
  return (
    <Page
      title={t("comparison.title")}
      parent={{ label: model.name, to: to.model(model.id, numbers.other) }}
      actions={
        <Group gap="xs" wrap="nowrap">
          {choice("base")}
          <IconArrowRight aria-hidden size={16} />
          {choice("other")}
        </Group>
      }
    >
      <Warnings title={t("comparison.breaks", numbers)} messages={found.breaks} />
      {!found.breaks.length && (
        <Alert color="teal" role="status" icon={<IconCheck size={18} />} p="sm">
          <Text>{t("comparison.compatible", numbers)}</Text>
        </Alert>
      )}
      <MetricChanges found={found} />
      <Changes title={t("comparison.signature")} changes={signature} numbers={numbers} />
      {found.base.workload_id && found.other.workload_id && (
        <Changes
          title={t("comparison.settings")}
          description={t("comparison.settingsText")}
          changes={found.settings}
          numbers={numbers}
        />
      )}
      {found.base.manifest.code && found.other.manifest.code && (
        <Changes title={t("modelCode.packages")} changes={found.packages} numbers={numbers} />
      )}
      <SimpleGrid cols={2}>
        <Lineage version={found.base} title={t("comparison.lineageOf", { number: numbers.base })} />
        <Lineage version={found.other} title={t("comparison.lineageOf", { number: numbers.other })} />
      </SimpleGrid>
    </Page>
  );
}
