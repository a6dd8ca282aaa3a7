import { Select, SimpleGrid, Stack, Tabs, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { FormDialog } from "@/components/FormDialog";
import { ArgumentFields } from "@/features/parameters/components/ArgumentFields";
import { onlyDeclared, reference } from "@/features/parameters/parameters";
import { useSavedPipeline } from "@/features/schedules/api/pipelines";
import { type Schedule, useSaveSchedule } from "@/features/schedules/api/schedules";
import { fromCron, toCron } from "@/features/schedules/recurrence";
import { type Choice, fromRequest, toRequest, USUAL } from "@/features/workloads/choice";
import { HardwareFields } from "@/features/workloads/components/HardwareFields";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { PipelineSelect } from "./PipelineSelect";
import { RuleFields, USUAL_RULES } from "./RuleFields";
import { TimetableFields } from "./TimetableFields";

interface Props {
  /** The schedule to change. Without one, the dialog adds a schedule and goes to its page. */
  schedule?: Schedule;
  /** The pipeline of a new schedule, which must have been saved. Without one, the dialog asks. */
  pipelineId?: string;
  onClose: () => void;
}

export function ScheduleDialog({ schedule, pipelineId = schedule?.pipeline_id, onClose }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const save = useSaveSchedule(useProjectId(), schedule?.id);
  const [picked, setPicked] = useState(pipelineId ?? null);
  const { data: pipeline, error } = useSavedPipeline(picked);
  const [typedName, setName] = useState(schedule?.name);
  const [recurrence, setRecurrence] = useState(fromCron(schedule?.cron ?? "0 6 * * *"));
  const [zone, setZone] = useState(schedule?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone);
  const [revision, setRevision] = useState(schedule?.revision ?? null);
  const [values, setValues] = useState(schedule?.parameters ?? {});
  const { overlap, catch_up, notify } = schedule ?? USUAL_RULES;
  const [rules, setRules] = useState({ overlap, catch_up, notify });
  const [choice, setChoice] = useState<Choice>(
    schedule ? fromRequest(schedule.hardware) : { ...USUAL, preemptible: true },
  );

  const name = typedName ?? pipeline?.name ?? "";
  const cron = toCron(recurrence);
  const declared = (revision && revision === schedule?.revision ? schedule.declared : pipeline?.graph.parameters) ?? [];
  const revisions = [...new Set([schedule?.revision, pipeline?.revision])].flatMap((number) =>
    number ? [{ value: String(number), label: t("schedules.kept", { number }) }] : [],
  );

  function submit() {
    if (!pipeline) return;
    const parameters = onlyDeclared(values, declared);
    const hardware = { memory_gb: 0, ...toRequest(choice, { isGang: true }) };
    save.mutate(
      { name, pipeline_id: pipeline.id, cron, time_zone: zone, revision, parameters, hardware, ...rules },
      { onSuccess: ({ id }) => (schedule ? onClose() : void navigate(to.schedule(id))) },
    );
  }

  return (
    <FormDialog
      size={840}
      title={t(schedule ? "schedules.editTitle" : "schedules.new")}
      submit={t(schedule ? "schedules.save" : "common.create")}
      request={save}
      incomplete={!pipeline || !name.trim() || !cron}
      onSubmit={submit}
      onClose={onClose}
    >
      <SimpleGrid cols={2} spacing="xl">
        <Stack gap="sm">
          {!pipelineId && (
            <PipelineSelect
              onChange={(id) => {
                setPicked(id);
                setRevision(null);
              }}
            />
          )}
          <TextInput
            label={t("common.name")}
            maxLength={100}
            autoComplete="off"
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
          <TimetableFields recurrence={recurrence} onChange={setRecurrence} zone={zone} onZoneChange={setZone} />
        </Stack>
        <Tabs defaultValue="rules">
          <Tabs.List mb="sm">
            <Tabs.Tab value="rules">{t("schedules.rules")}</Tabs.Tab>
            <Tabs.Tab value="parameters">{t("schedules.parameters")}</Tabs.Tab>
            <Tabs.Tab value="hardware">{t("schedules.hardware")}</Tabs.Tab>
          </Tabs.List>
          <Tabs.Panel value="rules">
            <Stack gap="sm">
              <Select
                label={t("schedules.revision")}
                allowDeselect={false}
                data={[{ value: "0", label: t("schedules.follows") }, ...revisions]}
                value={String(revision ?? 0)}
                onChange={(value) => setRevision(Number(value) || null)}
              />
              <RuleFields rules={rules} onChange={setRules} />
            </Stack>
          </Tabs.Panel>
          <Tabs.Panel value="parameters">
            <Stack gap="sm">
              <ArgumentFields parameters={declared} values={values} onChange={setValues} />
              <Text c="dimmed">
                {t("schedules.builtIn", { date: reference("run_date"), time: reference("run_time") })}{" "}
                {declared.length === 0 && t("schedules.noParameters")}
              </Text>
            </Stack>
          </Tabs.Panel>
          <Tabs.Panel value="hardware">
            <Stack>
              <HardwareFields choice={choice} onChange={setChoice} />
            </Stack>
          </Tabs.Panel>
        </Tabs>
      </SimpleGrid>
      <Text size="xs" c="dimmed">
        {t("schedules.runsAsYou")}
      </Text>
      <ErrorNote error={error} />
    </FormDialog>
  );
}
