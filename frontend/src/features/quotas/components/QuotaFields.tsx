import { NumberInput, SimpleGrid, Stack, Table, Text, Title } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import {
  type Draft,
  GPU_FIELDS,
  type GpuField,
  type LimitField,
  TEAM_FIELDS,
  type Typed,
  unpromised,
  USER_FIELDS,
} from "@/features/quotas/draft";
import { GpuModel } from "@/features/resources/components/Simulated";
import { useAmounts } from "@/features/resources/useAmounts";

interface Props {
  standing: Schemas["TeamQuotaOut"];
  capacity: Schemas["CapacityOut"][];
  draft: Draft;
  onChange: (draft: Draft) => void;
}

export function QuotaFields(props: Props) {
  const { t } = useTranslation();
  const { draft, onChange } = props;
  const limit = (field: LimitField, options?: object) => (
    <NumberInput
      key={field}
      label={t(`quotas.fields.${field}`)}
      placeholder={t("quotas.noLimit")}
      allowNegative={false}
      hideControls
      step={field === "user_gpus" ? 0.25 : 1}
      value={draft[field]}
      onChange={(value) => onChange({ ...draft, [field]: value })}
      {...options}
    />
  );
  return (
    <Stack gap="lg">
      {draft.gpus.length > 0 && <GpuFields {...props} />}
      <div>
        <Heading title={t("quotas.wholeTeam")} text={t("quotas.wholeTeamText")} />
        <SimpleGrid cols={3} spacing="xs">
          {TEAM_FIELDS.map((field) => limit(field))}
        </SimpleGrid>
      </div>
      <div>
        <Heading title={t("quotas.eachUser")} text={t("quotas.eachUserText")} />
        <SimpleGrid cols={3} spacing="xs">
          {USER_FIELDS.map((field) => limit(field))}
        </SimpleGrid>
      </div>
      <SimpleGrid cols={3} spacing="xs">
        {limit("priority_ceiling", { placeholder: "0", allowNegative: true, allowDecimal: false })}
        <Text size="xs" c="dimmed" pb={2} style={{ gridColumn: "span 2", alignSelf: "end" }}>
          {t("quotas.priorityText")}
        </Text>
      </SimpleGrid>
    </Stack>
  );
}

function GpuFields({ standing, capacity, draft, onChange }: Props) {
  const { t } = useTranslation();
  const { model } = useAmounts();
  const set = (gpu_model: string, field: GpuField, value: Typed) =>
    onChange({
      ...draft,
      gpus: draft.gpus.map((row) => (row.gpu_model === gpu_model ? { ...row, [field]: value } : row)),
    });
  return (
    <div>
      <Heading
        title={t("resources.gpu")}
        text={t(standing.is_default ? "quotas.gpusTextForDefault" : "quotas.gpusText")}
      />
      <Table layout="fixed" withRowBorders={false} horizontalSpacing={0} verticalSpacing={3}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th w="31%">{t("resources.model")}</Table.Th>
            {GPU_FIELDS.map((field) => (
              <Table.Th key={field} pl="xs">
                {t(`quotas.fields.${field}`)}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {draft.gpus.map((row) => {
            const offered = capacity.find(({ gpu_model }) => gpu_model === row.gpu_model);
            return (
              <Table.Tr key={row.gpu_model}>
                <Table.Th scope="row" fw={520}>
                  <GpuModel name={row.gpu_model} />
                  <Text size="xs" c="dimmed" fw={400}>
                    {offered && t("quotas.room", { room: unpromised(standing, offered), total: offered.total })}
                  </Text>
                </Table.Th>
                {GPU_FIELDS.map((field) => (
                  <Table.Td key={field} pl="xs">
                    <NumberInput
                      aria-label={`${model(row.gpu_model)}: ${t(`quotas.fields.${field}`)}`}
                      placeholder={field === "guaranteed" ? String(row.implied) : t("quotas.noLimit")}
                      allowNegative={false}
                      allowDecimal={field === "monthly_hours"}
                      hideControls
                      value={row[field]}
                      onChange={(value) => set(row.gpu_model, field, value)}
                    />
                  </Table.Td>
                ))}
              </Table.Tr>
            );
          })}
        </Table.Tbody>
      </Table>
    </div>
  );
}

function Heading({ title, text }: { title: string; text: string }) {
  return (
    <>
      <Title order={3}>{title}</Title>
      <Text size="xs" c="dimmed" mb={6}>
        {text}
      </Text>
    </>
  );
}
