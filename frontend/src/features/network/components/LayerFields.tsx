import { Button, MultiSelect, Select, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { ForMembers } from "@/components/ForMembers";
import { inputsOf, possibleSources } from "@/features/network/architecture";
import { isName, setInputs } from "@/features/network/edits";
import type { Design } from "@/features/network/useDesign";
import type { LayerActions } from "@/features/network/useLayerActions";

interface NameProps {
  label: string;
  description?: string;
  name: string;
  taken: string[];
  onRename: (name: string) => void;
}

/** Others refer to a name, so it changes only once it is whole: on Enter, or when the field is left. */
export function NameField({ name, taken, onRename, ...frame }: NameProps) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState<string | null>(null);
  const text = typed ?? name;
  const fault = !isName(text) ? t("network.badName") : text !== name && taken.includes(text) && t("network.nameTaken");
  function finish() {
    if (!fault && text !== name) onRename(text);
    setTyped(null);
  }
  return (
    <TextInput
      {...frame}
      autoComplete="off"
      value={text}
      error={fault}
      onChange={({ target }) => setTyped(target.value)}
      onBlur={finish}
      onKeyDown={({ key }) => key === "Enter" && !fault && finish()}
    />
  );
}

/** Wiring without a pointer. */
export function InputsField({ design: { sheet, commit, mostInputs }, id }: { design: Design; id: string }) {
  const { t } = useTranslation();
  const [inputs, most] = [[...new Set(inputsOf(sheet, id))], mostInputs(id)];
  const list = { data: [...new Set([...possibleSources(sheet, id), ...inputs])], searchable: true };
  const store = (ids: string[]) => commit(setInputs(sheet, id, ids));
  if (most === 0) return null;
  if (most > 1) {
    return <MultiSelect {...list} label={t("network.inputs")} maxValues={most} value={inputs} onChange={store} />;
  }
  return (
    <Select
      {...list}
      label={t("network.inputFrom")}
      allowDeselect={false}
      value={inputs[0] ?? null}
      onChange={(source) => source && store([source])}
    />
  );
}

export function LayerProblems({ design, actions, id }: { design: Design; actions: LayerActions; id: string }) {
  const [problems, remedy] = [design.problemsOf(id), actions.remedy(id)];
  if (!problems.length) return null;
  return (
    <Stack gap="xs" flex="none">
      {problems.map((problem, index) => (
        <ErrorNote key={index} error={problem} />
      ))}
      {remedy && (
        <ForMembers>
          <Button variant="light" onClick={remedy.onClick}>
            {remedy.label}
          </Button>
        </ForMembers>
      )}
    </Stack>
  );
}
