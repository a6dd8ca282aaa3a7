import type { Catalogue, LayerSpec, ParamSpec } from "./types";

type Translate = (path: string, english: string) => string;

export function translateCatalogue(catalogue: Catalogue, text: Translate): Catalogue {
  function described<T extends { title: string; description: string }>(path: string, spec: T): T {
    return {
      ...spec,
      title: text(`${path}.title`, spec.title),
      description: text(`${path}.description`, spec.description),
    };
  }
  function parameter(owner: string, spec: ParamSpec): ParamSpec {
    const path = `${owner}.${spec.name}`;
    return { ...described(path, spec), fields: spec.fields?.map((field) => parameter(`${path}.fields`, field)) };
  }
  function entry<T extends Pick<LayerSpec, "name" | "title" | "description" | "params">>(kind: string, spec: T): T {
    const path = `${kind}.${spec.name}`;
    return { ...described(path, spec), params: spec.params.map((param) => parameter(`${path}.params`, param)) };
  }
  return {
    ...catalogue,
    components: catalogue.components.map((spec) => ({
      ...entry("components", spec),
      methods: text(`components.${spec.name}.methods`, spec.methods),
    })),
    layers: catalogue.layers.map((spec) => entry("layers", spec)),
  };
}
