import { valueOf } from "@/features/catalogue/params";
import type { LayerSpec, ParamSpec } from "@/features/catalogue/types";
import { plainText } from "@/lib/format";

import { BLOCK, type Layer } from "./architecture";

export const shapeText = (shape: number[]): string => shape.join("×");

/** Three digits and an SI prefix, as in 1.25 MFLOPs. */
export function flopsText(flops: number): string {
  const rounded = Number(flops.toPrecision(3));
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, rounded)) / 3));
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${["", "k", "M", "G", "T"][power]}FLOPs`;
}

/** A card's second line: the layer's first two settings, and any other that is not at its default. */
export function settingsText({ layer, params }: Layer, spec: LayerSpec | undefined): string {
  function said(param: ParamSpec, place: number): string {
    const value = valueOf(params, param);
    const usual = JSON.stringify(value) === JSON.stringify(param.default);
    if (value === null || value === false || (usual && (place > 1 || param.advanced))) return "";
    if (layer === BLOCK && param.name === "block") return "";
    if (value === true) return param.title;
    if (Array.isArray(value)) return value.map(plainText).join(", ");
    return typeof value === "number" ? `${param.title} ${value}` : plainText(value);
  }
  return (spec?.params ?? []).map(said).filter(Boolean).join(" · ");
}
