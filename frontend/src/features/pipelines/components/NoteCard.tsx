import { type Dimensions, type Node, type NodeProps, NodeResizeControl } from "@xyflow/react";
import { useCallback, useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";

import { changeNote, LONGEST_NOTE, NOTE_SIZE } from "@/features/graph/edits";
import type { Note } from "@/features/graph/types";
import { useEditing } from "@/features/pipelines/editing";
import { useCanEdit } from "@/lib/project";

import classes from "./editor.module.css";

export type NoteNode = Node<{ note: Note }, "note">;

/** Plain text on the canvas, typed in place. */
export function NoteCard({ data: { note }, selected, width: measured }: NodeProps<NoteNode>) {
  const { t } = useTranslation();
  const { edit } = useEditing();
  const editable = useCanEdit();
  const area = useRef<HTMLTextAreaElement>(null);
  // React Flow's copy of the text trails the keys by a render, which would move the caret.
  const [typed, setTyped] = useState(selected && !note.text ? "" : null);
  const [stretched, stretch] = useState<Dimensions | null>(null);
  const { width, height } = stretched ?? note;
  const { id } = note;

  // Until it is measured a node is hidden, and cannot take the focus.
  const ready = typed !== null && Boolean(measured);
  useEffect(() => {
    if (!ready) return;
    area.current?.focus({ preventScroll: true });
    area.current?.setSelectionRange(LONGEST_NOTE, LONGEST_NOTE);
  }, [ready]);

  const onResize = useCallback((_: unknown, size: Dimensions) => stretch(size), []);
  const onResizeEnd = useCallback(
    (_: unknown, { width, height }: Dimensions) => {
      edit((now) => changeNote(now, id, { width, height }));
      stretch(null);
    },
    [edit, id],
  );

  return (
    <div
      className={classes.note}
      style={{ width, height }}
      onDoubleClick={() => editable && setTyped(typed ?? note.text)}
    >
      {typed === null ? (
        <p data-empty={!note.text || undefined}>{note.text || t("notes.empty")}</p>
      ) : (
        <textarea
          ref={area}
          className="nodrag nowheel nopan"
          aria-label={t("notes.note")}
          maxLength={LONGEST_NOTE}
          value={typed}
          onBlur={() => setTyped(null)}
          onKeyDown={({ key, currentTarget }) =>
            key === "Escape" && currentTarget.closest<HTMLElement>(".react-flow__node")?.focus()
          }
          onChange={({ target: { value: text } }) => {
            setTyped(text);
            edit((now) => changeNote(now, id, { text }), `note ${id}`);
          }}
        />
      )}
      {editable && selected && (
        <NodeResizeControl
          className={classes.corner}
          minWidth={2 * NOTE_SIZE.least}
          minHeight={NOTE_SIZE.least}
          maxWidth={NOTE_SIZE.most}
          maxHeight={NOTE_SIZE.most}
          onResize={onResize}
          onResizeEnd={onResizeEnd}
        />
      )}
    </div>
  );
}
