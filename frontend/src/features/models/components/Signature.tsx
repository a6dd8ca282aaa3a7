import { Badge, Group, Progress, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ColumnType } from "@/components/ColumnType";
import { DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { plainText } from "@/lib/format";
import { PAGE_SIZE } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

import { Tensors } from "./Tensors";

const MOST_CLASSES = 100;

export function Signature({ version: { manifest, signature } }: { version: Schemas["ModelVersionDetail"] }) {
  const { inputs, classes, target, task, threshold, members, tensors, code } = manifest;
  const { t } = useTranslation();
  const format = useFormat();
  const output = {
    classification: target ? t("models.outputClass", { target }) : t("registry.outputClass"),
    regression: target ? t("models.outputNumber", { target }) : t("registry.outputNumber"),
    clustering: t("learners.outputCluster"),
    anomaly: t("learners.outputAnomaly", { threshold: format.measure(threshold ?? 0) }),
  };
  const [page, setPage] = useState(1);
  return (
    <>
      {task !== "tensors" && task !== "custom" && (
        <Section title={t("models.output")} description={output[task]}>
          <Group gap={6}>
            {classes?.slice(0, MOST_CLASSES).map((name) => (
              <Badge key={name} color="gray" size="lg" fz={13}>
                {name}
              </Badge>
            )) ?? <ColumnType type="number" />}
            {classes && classes.length > MOST_CLASSES && (
              <Text c="dimmed">
                {t("registry.moreClasses", { number: format.count(classes.length - MOST_CLASSES) })}
              </Text>
            )}
          </Group>
        </Section>
      )}
      {members && (
        <Section title={t("learners.members")} description={t("learners.membersText")}>
          <Stack gap={6}>
            {members.map(({ title, weight }, place) => (
              <Group key={place} gap="sm" wrap="nowrap">
                <Text w="36%" title={title} truncate>
                  {title}
                </Text>
                <Progress aria-hidden flex={1} value={100 * weight} />
                <Text w={52} ta="right">
                  {format.percent(weight)}
                </Text>
              </Group>
            ))}
          </Stack>
        </Section>
      )}
      {tensors ? (
        <>
          <Tensors
            title={t("models.inputs")}
            description={t(signature.batchable ? "registry.batched" : "registry.notBatched")}
            tensors={signature.inputs}
          />
          <Tensors title={t("registry.outputs")} tensors={signature.outputs} />
        </>
      ) : (
        <Section flush title={t("models.inputs")} description={t(code ? "modelCode.inputsText" : "models.inputsText")}>
          <DataTable
            items={inputs.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
            rowKey={(field) => field.name}
            columns={[
              { title: t("common.name"), cell: ({ name }) => <Text fw={540}>{name}</Text> },
              { title: t("common.type"), cell: ({ type }) => <ColumnType type={type} /> },
              {
                title: t("models.example"),
                cell: ({ categories, example }) => (
                  <Text c="dimmed" lineClamp={2}>
                    {categories?.join(", ") ?? plainText(example)}
                  </Text>
                ),
              },
            ]}
          />
          <Pager count={inputs.length} page={page} onChange={setPage} />
        </Section>
      )}
      {code && !tensors && (
        <Tensors
          title={t("modelCode.outputs")}
          description={t(signature.batchable ? "registry.batched" : "registry.notBatched")}
          tensors={signature.outputs}
        />
      )}
    </>
  );
}
