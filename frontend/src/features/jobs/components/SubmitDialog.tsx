import { FileInput, SimpleGrid, TextInput } from "@mantine/core";
import { IconFileCode } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FormDialog } from "@/components/FormDialog";
import { useSubmitJob } from "@/features/jobs/api/jobs";
import { splitArguments } from "@/features/jobs/arguments";
import { USUAL } from "@/features/workloads/choice";
import { HardwareFields } from "@/features/workloads/components/HardwareFields";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function SubmitDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const submit = useSubmitJob(useProjectId());
  const [file, setFile] = useState<File | null>(null);
  const [name, setName] = useState("");
  const [line, setLine] = useState("");
  const [choice, setChoice] = useState(USUAL);
  const unclosed = splitArguments(line) === null;
  return (
    <FormDialog
      title={t("jobs.submit")}
      submit={t("jobs.confirm")}
      request={submit}
      incomplete={!file || unclosed}
      onClose={onClose}
      onSubmit={() =>
        file && submit.mutate({ file, name, line, choice }, { onSuccess: ({ id }) => void navigate(to.job(id)) })
      }
    >
      <FileInput
        data-autofocus
        label={t("jobs.script")}
        placeholder={t("jobs.chooseScript")}
        accept=".py"
        leftSection={<IconFileCode size={16} />}
        value={file}
        onChange={setFile}
      />
      <SimpleGrid cols={2} spacing="sm" my={-6}>
        <TextInput
          label={t("jobs.arguments")}
          placeholder="--epochs 20"
          error={unclosed && t("jobs.unclosed")}
          spellCheck={false}
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
          value={line}
          onChange={({ target }) => setLine(target.value)}
        />
        <TextInput
          label={t("common.name")}
          placeholder={file?.name ?? t("jobs.nameOfFile")}
          maxLength={100}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
      </SimpleGrid>
      <HardwareFields
        script
        choice={choice}
        onChange={(next) => {
          setChoice(next);
          if (submit.isError) submit.reset();
        }}
      />
    </FormDialog>
  );
}
