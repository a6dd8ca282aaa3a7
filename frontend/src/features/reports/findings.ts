import type { Results } from "./types";

type Exhibit = NonNullable<Results["exhibits"]>[number];
type Findings = Required<Pick<Results, "reports" | "exhibits">>;

/** What a run found; given a node, only what that node found or what was found of its model. */
export function findingsIn({ reports = [], exhibits = [] }: Partial<Results>, node?: string): Findings {
  const concerns = (item: { node: string; model_node?: string }) =>
    !node || [item.node, item.model_node].includes(node);
  return {
    reports: reports.filter(concerns),
    exhibits: exhibits.filter(concerns),
  };
}

export function hasFindings(results: Partial<Results>, node: string): boolean {
  const { reports, exhibits } = findingsIn(results, node);
  return reports.length + exhibits.length > 0;
}

export function ofKind<K extends Exhibit["kind"]>(exhibits: Exhibit[], kind: K) {
  return exhibits.filter((exhibit): exhibit is Extract<Exhibit, { kind: K }> => exhibit.kind === kind);
}

/** Names that two things share get their node's id, so that each can be told from the other. */
export function distinctNames(items: { name: string; node?: string | null }[]): string[] {
  return items.map(({ name, node }) =>
    node && items.filter((other) => other.name === name).length > 1 ? `${name} (${node})` : name,
  );
}
