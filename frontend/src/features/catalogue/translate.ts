import type { Catalogue, LayerSpec } from "./types";

type Translate = (path: string, english: string) => string;

export function translateCatalogue(catalogue: Catalogue, text: Translate): Catalogue {
  function described<T extends { title: string; description: string }>(path: string, spec: T): T {
    return {
      ...spec,
      title: text(`${path}.title`, spec.title),
      description: text(`${path}.description`, spec.description),
    };
  }
  function entry<T extends LayerSpec>(kind: string, spec: T): T {
    const path = `${kind}.${spec.name}`;
    const params = spec.params.map((param) => described(`${path}.params.${param.name}`, param));
    return { ...described(path, spec), params };
  }
  return {
    components: catalogue.components.map((spec) => entry("components", spec)),
    layers: catalogue.layers.map((spec) => entry("layers", spec)),
  };
}
