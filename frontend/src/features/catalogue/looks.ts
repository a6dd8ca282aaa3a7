// These are decoration: a type that is not named here is grey and works the same.
const PORTS = new Map([
  ["table", "blue"],
  ["features", "teal"],
  ["network", "violet"],
  ["model", "orange"],
  ["report", "pink"],
]);

export const portColor = (type: string): string => `var(--mantine-color-${PORTS.get(type) ?? "gray"}-5)`;
