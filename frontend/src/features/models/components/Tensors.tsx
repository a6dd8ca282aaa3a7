import { Code, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { PAGE_SIZE } from "@/lib/listing";

interface Props {
  title: string;
  description?: string;
  tensors: Schemas["TensorSpec"][];
}

export function Tensors({ title, description, tensors }: Props) {
  const { t } = useTranslation();
  const [page, setPage] = useState(1);
  return (
    <Section flush title={title} description={description}>
      <DataTable
        items={tensors.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
        rowKey={({ name }) => name}
        columns={[
          { title: t("common.name"), cell: ({ name }) => <Text fw={540}>{name}</Text> },
          { title: t("common.type"), width: 140, cell: ({ dtype }) => dtype },
          { title: t("registry.shape"), width: 220, cell: ({ shape }) => <Code>[{shape.join(", ")}]</Code> },
        ]}
      />
      <Pager count={tensors.length} page={page} onChange={setPage} />
    </Section>
  );
}
