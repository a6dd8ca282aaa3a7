import {
  IconArrowsHorizontal,
  IconArrowsJoin2,
  IconArrowsMaximize,
  IconArrowsMinimize,
  IconBox,
  IconBoxMultiple,
  IconCategory,
  IconDimensions,
  IconEye,
  IconGrain,
  IconGridScan,
  IconLogin2,
  IconLogout,
  IconNumbers,
  IconPhoto,
  IconPlus,
  IconRepeat,
  IconScale,
  IconTimeline,
  IconTopologyFull,
  IconTypography,
  IconVectorTriangle,
  IconWaveSine,
  IconX,
} from "@tabler/icons-react";

import type { Look } from "@/components/flow/Card";
import type { LayerSpec } from "@/features/catalogue/types";

const GROUPS: Record<LayerSpec["group"], Look> = {
  Inputs: { icon: IconNumbers, color: "blue" },
  Basic: { icon: IconTopologyFull, color: "violet" },
  Convolution: { icon: IconGridScan, color: "indigo" },
  Pooling: { icon: IconArrowsMinimize, color: "teal" },
  Normalisation: { icon: IconScale, color: "green" },
  Sequences: { icon: IconRepeat, color: "pink" },
  Shapes: { icon: IconDimensions, color: "yellow" },
  Blocks: { icon: IconBoxMultiple, color: "grape" },
};

// Decoration: a layer that is not named here looks like its group.
const LAYERS = new Map<string, Partial<Look>>([
  ["categories_input", { icon: IconCategory }],
  ["image_input", { icon: IconPhoto }],
  ["tokens_input", { icon: IconTypography }],
  ["activation", { icon: IconWaveSine, color: "orange" }],
  ["dropout", { icon: IconGrain, color: "cyan" }],
  ["embedding", { icon: IconVectorTriangle }],
  ["conv_transpose_1d", { icon: IconArrowsMaximize }],
  ["conv_transpose_2d", { icon: IconArrowsMaximize }],
  ["positional_encoding", { icon: IconTimeline }],
  ["attention", { icon: IconEye }],
  ["transformer_block", { icon: IconEye }],
  ["flatten", { icon: IconArrowsHorizontal }],
  ["add", { icon: IconPlus }],
  ["multiply", { icon: IconX }],
  ["concatenate", { icon: IconArrowsJoin2 }],
]);

export const END_LOOKS = {
  input: { icon: IconLogin2, color: "gray" },
  output: { icon: IconLogout, color: "gray" },
} satisfies Record<string, Look>;

export function layerLook(spec: LayerSpec | undefined): Look {
  return spec ? { ...GROUPS[spec.group], ...LAYERS.get(spec.name) } : { icon: IconBox, color: "gray" };
}
