import type { Notebook } from "./api/notebooks";
import { sameSize, type Size, sizeOf, sizeRequest } from "./sizes";

/** A notebook's settings as its form holds them. */
export interface Draft {
  name: string;
  /** Until one is chosen, the smallest preset. */
  size?: Size;
  environment: string | null;
  repository: string;
  ref: string;
  idleSeconds: number | null;
}

export const BLANK: Draft = { name: "", environment: null, repository: "", ref: "", idleSeconds: null };

export function draftOf({ name, hardware, environment, repository, ref, own_idle_seconds }: Notebook): Draft {
  return { name, size: sizeOf(hardware), environment, repository, ref, idleSeconds: own_idle_seconds };
}

/** The request's fields, but for the size. */
function settingsOf(draft: Draft) {
  const repository = draft.repository.trim();
  return {
    name: draft.name.trim() || undefined,
    environment: draft.environment,
    repository,
    ref: repository && draft.ref.trim(),
    idle_seconds: draft.idleSeconds,
  };
}

export function startRequest(draft: Draft, size: Size) {
  return { ...settingsOf(draft), hardware: sizeRequest(size), start: true };
}

/** Only what differs is sent: a setting that the site would no longer accept must not stand in the way of the rest. */
export function changesTo(notebook: Notebook, draft: Draft, size: Size) {
  const [before, after] = [settingsOf(draftOf(notebook)), settingsOf(draft)];
  const changed = Object.entries(after).filter(([name, value]) => before[name as keyof typeof before] !== value);
  return {
    ...(Object.fromEntries(changed) as Partial<typeof after>),
    ...(!sameSize(size, sizeOf(notebook.hardware)) && { hardware: sizeRequest(size, notebook.hardware.priority) }),
  };
}
