import type { Schemas } from "@/api/client";

/** What "Open in notebook" was pressed on. */
export type Source = Schemas["OpeningIn"];

const KINDS: Source["kind"][] = ["dataset", "run", "tracked_run", "pipeline"];

/** As an address's `from` holds it. */
export function sourceText({ kind, id, version }: Source): string {
  return [kind, id, version].filter((part) => part != null).join(":");
}

export function parseSource(text: string | null): Source | undefined {
  const [, name, id, version] = /^(\w+):([\w-]+)(?::(\d+))?$/.exec(text ?? "") ?? [];
  const kind = KINDS.find((each) => each === name);
  return kind && id ? { kind, id, ...(version && { version: Number(version) }) } : undefined;
}
