import { valueOf } from "@/features/catalogue/params";
import type { Catalogue } from "@/features/catalogue/types";
import { changedParams } from "@/features/graph/changes";
import { feeding, specOf, titlesOf } from "@/features/graph/ports";
import type { Graph, GraphNode } from "@/features/graph/types";
import { plainText } from "@/lib/format";

/** One way in which a node differs between two graphs, with what each has. An empty side has nothing. */
export interface Difference {
  node: string;
  title: string;
  kind: "node" | "label" | "param" | "input";
  /** The parameter's title or the input's name. */
  name: string;
  sides: [string, string];
}

export function differences(catalogue: Catalogue, one: Graph, other: Graph): Difference[] {
  const titles = new Map([...titlesOf(catalogue, other), ...titlesOf(catalogue, one)]);
  const twin = (node: GraphNode, graph: Graph) =>
    graph.nodes.find(({ id, component }) => id === node.id && component === node.component);
  const titleOf = (id: string) => titles.get(id) ?? id;
  const about = ({ id }: GraphNode, kind: Difference["kind"], name: string, a: string, b: string): Difference => ({
    node: id,
    title: titleOf(id),
    kind,
    name,
    sides: [a, b],
  });

  function within(a: GraphNode, b: GraphNode): Difference[] {
    const { params = [], inputs = [] } = specOf(catalogue, a) ?? {};
    const changed = changedParams(catalogue, a, b);
    const source = (graph: Graph, port: string) => {
      const wire = feeding(graph, a.id, port);
      return wire ? `${titleOf(wire.source)} · ${wire.source_port}` : "";
    };
    return [
      about(a, "label", "", a.label, b.label),
      ...params
        .filter((spec) => changed.includes(spec.name))
        .map((spec) =>
          about(a, "param", spec.title, plainText(valueOf(a.params, spec)), plainText(valueOf(b.params, spec))),
        ),
      ...inputs.map(({ name }) => about(a, "input", name, source(one, name), source(other, name))),
    ].filter(({ sides }) => sides[0] !== sides[1]);
  }

  return [
    ...one.nodes.flatMap((node) => {
      const same = twin(node, other);
      return same ? within(node, same) : about(node, "node", "", node.component, "");
    }),
    ...other.nodes.filter((node) => !twin(node, one)).map((node) => about(node, "node", "", "", node.component)),
  ];
}
