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
  secrets: Record<string, string>;
  idleSeconds: number | null;
}

export const BLANK: Draft = { name: "", environment: null, repository: "", ref: "", secrets: {}, idleSeconds: null };

export function draftOf({ name, hardware, environment, repository, ref, secrets, own_idle_seconds }: Notebook): Draft {
  return { name, size: sizeOf(hardware), environment, repository, ref, secrets, idleSeconds: own_idle_seconds };
}

export function secretText([variable, name]: [string, string]): string {
  return variable === name ? name : `${variable}=${name}`;
}

/** The request's fields, but for the size. */
function settingsOf(draft: Draft) {
  const repository = draft.repository.trim();
  return {
    name: draft.name.trim() || undefined,
    environment: draft.environment,
    repository,
    ref: repository && draft.ref.trim(),
    secrets: draft.secrets,
    idle_seconds: draft.idleSeconds,
  };
}

export function startRequest(draft: Draft, size: Size) {
  return { ...settingsOf(draft), hardware: sizeRequest(size), start: true };
}

/** Only what differs is sent: a setting that the site would no longer accept must not stand in the way of the rest. */
export function changesTo(notebook: Notebook, draft: Draft, size: Size) {
  const [before, after] = [settingsOf(draftOf(notebook)), settingsOf(draft)];
  const changed = Object.entries(after).filter(
    ([name, value]) => JSON.stringify(before[name as keyof typeof before]) !== JSON.stringify(value),
  );
  return {
    ...(Object.fromEntries(changed) as Partial<typeof after>),
    ...(!sameSize(size, sizeOf(notebook.hardware)) && { hardware: sizeRequest(size, notebook.hardware.priority) }),
  };
}
