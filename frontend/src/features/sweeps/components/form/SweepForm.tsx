import { Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { Section } from "@/components/Section";
import type { Offer, Source } from "@/features/sweeps/api/sources";
import { useStartSweep } from "@/features/sweeps/api/sweeps";
import classes from "@/features/sweeps/components/sweeps.module.css";
import { dimensionOf, type Row, sizeOf } from "@/features/sweeps/rows";
import { searchRequest, usualSearch } from "@/features/sweeps/search";
import { fromRequest, toRequest, USUAL } from "@/features/workloads/choice";
import { HardwareFields } from "@/features/workloads/components/HardwareFields";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { ObjectiveFields, SearchFields } from "./SearchFields";
import { SpaceFields } from "./SpaceFields";

export function SweepForm({ source, offer }: { source: Source; offer: Offer }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const start = useStartSweep(useProjectId());
  const [name, setName] = useState("");
  const [rows, setRows] = useState<Row[]>([]);
  const [search, setSearch] = useState(() => usualSearch(offer));
  const [hardware, setHardware] = useState(() =>
    offer.hardware ? fromRequest(offer.hardware) : { ...USUAL, preemptible: true },
  );
  const { kind, id } = source;

  const typed = (row: Row) => (kind === "pipeline" ? offer.knobs.find((knob) => knob.name === row.name) : undefined);
  const space = rows.flatMap((row) => dimensionOf(row, typed(row)) ?? []);
  const size = space.reduce((product, dimension) => product * sizeOf(dimension), 1);
  const lack = findLack();

  function findLack(): string | undefined {
    const unfinished = rows.find((row) => !dimensionOf(row, typed(row)));
    const continuous = space.find((dimension) => sizeOf(dimension) === Infinity);
    if (rows.length === 0) return t("sweeps.form.lack.parameter");
    if (unfinished) return t("sweeps.form.lack.values", { name: unfinished.name });
    if (search.sampler === "grid" && continuous) return t("sweeps.form.lack.step", { name: continuous.name });
    if (!search.metric.trim()) return t("sweeps.form.lack.metric");
    if (!search.parallel || (search.sampler !== "grid" && !search.trials)) return t("sweeps.form.lack.counts");
  }

  function changeRows(changed: Row[]) {
    setRows(changed);
    if (start.isError) start.reset();
  }

  function submit() {
    const subject = kind === "job" ? { job_id: id } : { pipeline_id: id };
    const body = { name: name.trim() || null, ...subject, space, ...searchRequest(search, offer) };
    start.mutate(
      { ...body, hardware: { memory_gb: offer.hardware?.memory_gb ?? 0, ...toRequest(hardware) } },
      { onSuccess: (made) => void navigate(to.sweep(made.id)) },
    );
  }

  const count = search.sampler === "grid" ? size : Math.min(size, Number(search.trials));
  return (
    <div className={classes.form}>
      <Stack>
        <SpaceFields kind={kind} knobs={offer.knobs} rows={rows} onChange={changeRows} />
        <ObjectiveFields kind={kind} offer={offer} search={search} onChange={setSearch} />
        <Paper withBorder p="md">
          <Stack gap="sm">
            <Group align="flex-end" wrap="nowrap" gap="sm">
              <TextInput
                flex={1}
                maxLength={100}
                label={t("common.name")}
                placeholder={t("hardware.automatic")}
                value={name}
                onChange={({ target }) => setName(target.value)}
              />
              <Button
                leftSection={<IconPlayerPlayFilled size={14} />}
                disabled={Boolean(lack)}
                loading={start.isPending}
                onClick={submit}
              >
                {t("sweeps.form.start")}
              </Button>
            </Group>
            <Text role="status" c="dimmed">
              {lack ??
                t(Number.isFinite(size) ? "sweeps.form.planOf" : "sweeps.form.plan", {
                  count,
                  size,
                  parallel: search.parallel,
                })}
            </Text>
            <ErrorNote error={start.error} />
          </Stack>
        </Paper>
      </Stack>
      <Stack>
        <SearchFields offer={offer} search={search} gridSize={space.length ? size : Infinity} onChange={setSearch} />
        <Section title={t("sweeps.form.hardware")} description={t("sweeps.form.hardwareText")}>
          <Stack gap="sm">
            <HardwareFields choice={hardware} onChange={setHardware} script={kind === "job"} />
          </Stack>
        </Section>
      </Stack>
    </div>
  );
}
