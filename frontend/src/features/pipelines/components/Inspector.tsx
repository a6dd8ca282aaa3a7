import { Button, Stack, Text, Textarea, Title } from "@mantine/core";
import { IconCopy, IconHierarchy2, IconNote, IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Editable } from "@/components/flow/Editable";
import { InspectorHeading } from "@/components/flow/InspectorHeading";
import { ForMembers } from "@/components/ForMembers";
import { changeNote, LONGEST_NOTE, noteId } from "@/features/graph/edits";
import type { Note } from "@/features/graph/types";
import { useEditing } from "@/features/pipelines/editing";
import type { CanvasActions } from "@/features/pipelines/useCanvasActions";
import { useCanEdit } from "@/lib/project";

import { NodeInspector } from "./NodeInspector";

interface Props {
  selected: string[];
  actions: CanvasActions;
  onRunUpTo: (node: string) => void;
}

/** The settings of whatever is selected. */
export function Inspector({ selected, actions, onRunUpTo }: Props) {
  const { graph } = useEditing();
  const { node } = actions;
  const note = graph.notes.find((one) => noteId(one) === selected[0]);
  if (selected.length > 1) return <Several selected={selected} actions={actions} />;
  if (node)
    return <NodeInspector key={node.id} node={node} onDuplicate={actions.duplicate} onRun={() => onRunUpTo(node.id)} />;
  return note ? <NoteInspector note={note} /> : <Help />;
}

function Several({ selected, actions }: Omit<Props, "onRunUpTo">) {
  const { t } = useTranslation();
  const { remove } = useEditing();
  const button = { variant: "default", justify: "start" };
  return (
    <Stack p="md" gap="xs" flex={1}>
      <Title order={2}>{t("build.selected", { number: selected.length })}</Title>
      <Text c="dimmed">{t("build.selectedText")}</Text>
      <ForMembers>
        <Button {...button} leftSection={<IconCopy size={16} />} onClick={actions.duplicate}>
          {t("flow.keys.duplicate")}
        </Button>
        <Button {...button} leftSection={<IconHierarchy2 size={16} />} onClick={actions.arrange}>
          {t("build.arrangeThese")}
        </Button>
        <Button {...button} leftSection={<IconTrash size={16} />} onClick={() => remove(selected)}>
          {t("common.delete")}
        </Button>
      </ForMembers>
    </Stack>
  );
}

function NoteInspector({ note }: { note: Note }) {
  const { t } = useTranslation();
  const { edit, remove } = useEditing();
  return (
    <Stack p="md" flex={1} data-settings style={{ overflowY: "auto" }}>
      <InspectorHeading
        look={{ icon: IconNote, color: "yellow" }}
        title={t("notes.note")}
        description={t("notes.description")}
        remove={{ label: t("notes.delete"), onClick: () => remove([noteId(note)]) }}
      />
      <Editable>
        <Textarea
          autosize
          minRows={4}
          maxLength={LONGEST_NOTE}
          label={t("notes.text")}
          value={note.text}
          onChange={({ target: { value: text } }) =>
            edit((now) => changeNote(now, note.id, { text }), `note ${note.id}`)
          }
        />
      </Editable>
    </Stack>
  );
}

function Help() {
  const { t } = useTranslation();
  const topics = useCanEdit() ? (["select", "wire", "layers", "preview", "keys"] as const) : [];
  return (
    <Stack p="md" gap="sm" flex={1} style={{ overflowY: "auto" }}>
      <Title order={2}>{t(topics.length ? "canvas.help.title" : "projects.readOnly")}</Title>
      {topics.length === 0 && <Text c="dimmed">{t("projects.readOnlyCanvas")}</Text>}
      {topics.map((topic) => (
        <Text key={topic} c="dimmed">
          {t(`canvas.help.${topic}`)}
        </Text>
      ))}
    </Stack>
  );
}
