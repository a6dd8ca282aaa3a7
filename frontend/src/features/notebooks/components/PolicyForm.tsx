import { Button, Group, Input, NumberInput, Select, SimpleGrid, Stack, Switch } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useId, useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { type Policy, useSetPolicy } from "@/features/notebooks/api/policy";
import { inUnits, type Unit, UNITS } from "@/features/notebooks/spans";

/** A length of time as its fields hold it. An empty amount is "". */
interface Span {
  amount: number | string;
  unit: Unit;
}

const secondsOf = ({ amount, unit }: Span) => (amount === "" ? null : Math.round(Number(amount) * UNITS[unit]));

export function PolicyForm({ policy }: { policy: Policy }) {
  const { t } = useTranslation();
  const save = useSetPolicy();
  const [usual, setUsual] = useState<Span>(inUnits(policy.default_idle_seconds));
  const [longest, setLongest] = useState<Span>(inUnits(policy.longest_idle_seconds));
  const [lifetime, setLifetime] = useState<Span>(
    policy.lifetime_seconds ? inUnits(policy.lifetime_seconds) : { amount: "", unit: "day" },
  );
  const [network, setNetwork] = useState(policy.network);
  const asked = {
    default_idle_seconds: secondsOf(usual),
    longest_idle_seconds: secondsOf(longest),
    lifetime_seconds: secondsOf(lifetime),
    network,
  };
  const changed = Object.entries(asked).some(([name, value]) => policy[name as keyof Policy] !== value);
  const saved = () => notifications.show({ color: "teal", message: t("notebooks.policy.saved") });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(asked, { onSuccess: saved });
      }}
    >
      <Stack>
        <SimpleGrid cols={3}>
          <SpanInput name="usual" span={usual} onChange={setUsual} />
          <SpanInput name="longest" span={longest} onChange={setLongest} />
          <SpanInput name="lifetime" span={lifetime} onChange={setLifetime} />
        </SimpleGrid>
        <ErrorNote error={save.error} />
        <Group justify="space-between" wrap="nowrap">
          <Switch
            label={t("notebooks.policy.network")}
            description={t("notebooks.policy.networkText")}
            checked={network}
            onChange={({ target }) => setNetwork(target.checked)}
          />
          <Button type="submit" flex="none" disabled={!changed} loading={save.isPending}>
            {t("notebooks.save")}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

interface Props {
  name: "usual" | "longest" | "lifetime";
  span: Span;
  onChange: (span: Span) => void;
}

function SpanInput({ name, span, onChange }: Props) {
  const { t } = useTranslation();
  const id = useId();
  const label = t(`notebooks.policy.${name}`);
  const optional = name === "lifetime";
  return (
    <div>
      <Input.Label htmlFor={id} fz={13} fw={560} mb={3}>
        {label}
      </Input.Label>
      <Group gap={6} grow mb={5}>
        <NumberInput
          id={id}
          required={!optional}
          placeholder={optional ? t("hardware.noLimit") : undefined}
          min={1}
          allowDecimal={false}
          value={span.amount}
          onChange={(amount) => onChange({ ...span, amount })}
        />
        <Select<Unit>
          aria-label={t("notebooks.policy.unitOf", { label })}
          allowDeselect={false}
          data={(Object.keys(UNITS) as Unit[]).map((value) => ({
            value,
            label: t(`notebooks.policy.units.${value}`, { count: Number(span.amount) }),
          }))}
          value={span.unit}
          onChange={(unit) => unit && onChange({ ...span, unit })}
        />
      </Group>
      <Input.Description>{t(`notebooks.policy.${name}Text`)}</Input.Description>
    </div>
  );
}
