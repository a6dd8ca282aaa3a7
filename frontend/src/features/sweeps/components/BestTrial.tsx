import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconBox, IconCircleCheck } from "@tabler/icons-react";
import { Fragment } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { DialogButton } from "@/components/DialogButton";
import { ErrorNote } from "@/components/ErrorNote";
import { ForMembers } from "@/components/ForMembers";
import { NameDialog } from "@/components/NameDialog";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { RegisterOutputButton } from "@/features/registering/components/RegisterOutputButton";
import { isImporting, type Sweep, type Trial, useRegisterTrial, useSaveAsPipeline } from "@/features/sweeps/api/sweeps";
import { shortNames } from "@/features/sweeps/ranking";
import { valueText } from "@/features/sweeps/rows";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

import classes from "./sweeps.module.css";
import { TrialLink } from "./TrialLink";

export function BestTrial({ sweep }: { sweep: Sweep }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { best, space, objective } = sweep;
  const names = shortNames(space.map(({ name }) => name));
  const link = best && (
    <TrialLink sweep={sweep} trial={best}>
      {t("sweeps.trialNumber", { number: best.number })}
    </TrialLink>
  );
  return (
    <Section title={t("sweeps.bestTrial")} actions={link}>
      {best ? (
        <Stack gap="sm">
          <Group gap={8} align="baseline" wrap="nowrap" mt={-6}>
            <Text fz={26} fw={640} lts="-0.02em" flex="none" data-value>
              {format.measure(best.value)}
            </Text>
            <Text c="dimmed" truncate>
              {objective.metric}
            </Text>
          </Group>
          <dl className={classes.pairs}>
            {space.map(({ name, also }) => (
              <Fragment key={name}>
                <dt title={[name, ...also].join(", ")}>{names.get(name)}</dt>
                <dd>{valueText(best.params[name])}</dd>
              </Fragment>
            ))}
          </dl>
          <Keeping key={best.id} sweep={sweep} best={best} />
        </Stack>
      ) : (
        <Text c="dimmed">{t(sweep.state === "running" ? "sweeps.noBestYet" : "sweeps.noBest")}</Text>
      )}
    </Section>
  );
}

function Keeping({ sweep, best }: { sweep: Sweep; best: Trial }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const register = useRegisterTrial(sweep.id, best.number);
  const save = useSaveAsPipeline(sweep.id, best.number);
  const made = sweep.registration;
  const trouble = register.error ?? (made?.state === "failed" ? { message: made.reason } : null);
  return (
    <Stack gap={6} mt={4}>
      {made?.model_id && (
        <Alert color="teal" p="xs" icon={<IconCircleCheck size={18} />}>
          <TextLink to={to.model(made.model_id, made.version ?? undefined)}>
            {t("sweeps.registered", { name: made.name, version: made.version })}
          </TextLink>
        </Alert>
      )}
      <ForMembers>
        <ErrorNote error={trouble} />
        {trouble && sweep.kind === "job" && best.workload_id && <RegisterOutputButton jobId={best.workload_id} />}
        {!made?.model_id && (
          <Button
            leftSection={<IconBox size={16} />}
            loading={register.isPending || isImporting(sweep)}
            onClick={() => register.mutate(null)}
          >
            {t("sweeps.register")}
          </Button>
        )}
        {isImporting(sweep) && (
          <Text size="xs" c="dimmed" ta="center" role="status">
            {made?.reason || t("sweeps.importing")}
          </Text>
        )}
        <Group gap={0} justify="center">
          <DialogButton
            variant="subtle"
            size="compact-sm"
            dialog={(close) => <RegisterAs sweep={sweep} best={best} onClose={close} />}
          >
            {t("sweeps.registerAs")}
          </DialogButton>
          {sweep.kind === "run" && (
            <Button
              variant="subtle"
              size="compact-sm"
              loading={save.isPending}
              onClick={() => save.mutate(undefined, { onSuccess: ({ id }) => void navigate(to.pipeline(id)) })}
            >
              {t("sweeps.saveAsPipeline")}
            </Button>
          )}
        </Group>
      </ForMembers>
    </Stack>
  );
}

function RegisterAs({ sweep, best, onClose }: { sweep: Sweep; best: Trial; onClose: () => void }) {
  const { t } = useTranslation();
  const register = useRegisterTrial(sweep.id, best.number);
  return (
    <NameDialog
      title={t("sweeps.register")}
      text={t("sweeps.registerAsText")}
      submit={t("sweeps.register")}
      request={register}
      onSubmit={(name) => register.mutate(name, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
