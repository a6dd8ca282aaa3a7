/** Ten colours that are told apart easily, for each theme. */
// prettier-ignore
export const COLOURS = {
  light: ["#5468ea", "#12a37f", "#e8801a", "#a855d6", "#1c9fd6", "#dd4f88", "#7aa617", "#a4703c", "#5a7d9a", "#c2a100"],
  dark: ["#7c8df5", "#34c79f", "#f5a04a", "#c182e8", "#4fbdeb", "#ee7fac", "#a0cc3d", "#c99763", "#86a6c0", "#e0c23a"],
};
