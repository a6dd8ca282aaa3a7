import { Badge, Group, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ColumnType } from "@/components/ColumnType";
import { DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { plainText } from "@/lib/format";
import { PAGE_SIZE } from "@/lib/listing";

export function Signature({ manifest: { inputs, classes, target } }: { manifest: Schemas["Manifest"] }) {
  const { t } = useTranslation();
  const [page, setPage] = useState(1);
  return (
    <>
      <Section
        title={t("models.output")}
        description={t(classes ? "models.outputClass" : "models.outputNumber", { target })}
      >
        <Group gap={6}>
          {classes?.map((name) => (
            <Badge key={name} color="gray" size="lg" fz={13}>
              {name}
            </Badge>
          )) ?? <ColumnType type="number" />}
        </Group>
      </Section>
      <Section flush title={t("models.inputs")} description={t("models.inputsText")}>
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
    </>
  );
}
