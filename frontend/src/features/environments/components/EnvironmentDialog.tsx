import { Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FormDialog } from "@/components/FormDialog";
import { type Environment, useSaveEnvironment } from "@/features/environments/api/environments";
import { useProjectId, useProjectPaths } from "@/lib/route";

interface Props {
  /** One of the project's own is changed. A preset is the start of a new one. */
  environment?: Environment;
  onClose: () => void;
}

export function EnvironmentDialog({ environment, onClose }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const editing = environment && !environment.preset ? environment : undefined;
  const [name, setName] = useState(editing?.name ?? (environment ? `my-${environment.name}` : ""));
  const [text, setText] = useState(environment?.requirements.map((line) => `${line}\n`).join("") ?? "");
  const save = useSaveEnvironment(useProjectId(), editing?.id);

  function saved({ id }: Environment) {
    onClose();
    if (!editing) void navigate(to.environment(id));
  }

  return (
    <FormDialog
      size={560}
      title={t(editing ? "environments.editTitle" : "environments.new")}
      submit={t(editing ? "environments.save" : "common.create")}
      request={save}
      incomplete={!name.trim()}
      onSubmit={() => save.mutate({ name, requirements: text.split("\n") }, { onSuccess: saved })}
      onClose={onClose}
    >
      <TextInput
        data-autofocus
        label={t("common.name")}
        maxLength={100}
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <Textarea
        autosize
        minRows={8}
        maxRows={16}
        spellCheck={false}
        label={t("environments.requirements")}
        description={t(editing ? "environments.editHint" : "environments.requirementsHint")}
        placeholder={"torch>=2.9\ntransformers\nmlflow-skinny"}
        styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </FormDialog>
  );
}
