import { Button, Checkbox, Group, PasswordInput, SegmentedControl, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FormDialog } from "@/components/FormDialog";
import {
  type Connection,
  type Target,
  useSaveConnection,
  useTestConnection,
} from "@/features/connections/api/connections";
import { blankTarget, isComplete, KINDS } from "@/features/connections/targets";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { TargetFields } from "./TargetFields";
import { Verdict } from "./Verdict";

/** Edits a connection, or without one makes a new one and opens it. */
export function ConnectionDialog({ connection, onClose }: { connection?: Connection; onClose: () => void }) {
  const { t } = useTranslation();
  const projectId = useProjectId();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const [name, setName] = useInputState(connection?.name ?? "");
  const [target, setTarget] = useState(connection?.target ?? blankTarget("postgresql"));
  const [secret, setSecret] = useState<string | null>(null);
  const [writable, setWritable] = useInputState(connection?.writable ?? false);
  const save = useSaveConnection(projectId, connection?.id);
  const test = useTestConnection(projectId);

  function change(next: Target) {
    setTarget(next);
    test.reset();
  }

  return (
    <FormDialog
      title={t(connection ? "connections.edit" : "connections.new")}
      submit={t("connections.save")}
      request={save}
      incomplete={!name.trim() || !isComplete(target)}
      onClose={onClose}
      onSubmit={() =>
        save.mutate(
          { name, target, secret, writable },
          { onSuccess: ({ id }) => (connection ? onClose() : void navigate(to.connection(id))) },
        )
      }
    >
      {!connection && (
        <SegmentedControl
          aria-label={t("common.type")}
          data={Object.entries(KINDS).map(([value, label]) => ({ value, label }))}
          value={target.kind}
          onChange={(kind) => change(blankTarget(kind as Target["kind"]))}
        />
      )}
      <TextInput data-autofocus label={t("common.name")} maxLength={100} value={name} onChange={setName} />
      <TargetFields
        target={target}
        onChange={change}
        secret={
          <PasswordInput
            label={t(target.kind === "s3" ? "connections.secretKey" : "connections.password")}
            placeholder={connection && t("connections.unchanged")}
            autoComplete="new-password"
            value={secret ?? ""}
            onChange={(event) => {
              setSecret(event.target.value || null);
              test.reset();
            }}
          />
        }
      />
      <Group justify="space-between">
        <Checkbox label={t("connections.allowWriting")} checked={writable} onChange={setWritable} />
        <Button
          variant="light"
          size="xs"
          loading={test.isPending}
          disabled={!isComplete(target)}
          onClick={() => test.mutate({ target, secret, connection_id: connection?.id })}
        >
          {t("connections.test")}
        </Button>
      </Group>
      <Verdict test={test} />
    </FormDialog>
  );
}
