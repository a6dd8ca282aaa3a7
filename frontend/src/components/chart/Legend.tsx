import { Group } from "@mantine/core";

import classes from "./chart.module.css";

export interface Key {
  name: string;
  colour: string;
  mark?: "area" | "line" | "dashes";
}

/** A chart's legend as part of the page, where it wraps and can be read aloud. */
export function Legend({ keys }: { keys: Key[] }) {
  return (
    <Group gap="md" fz="xs" c="dimmed" style={{ rowGap: 2 }}>
      {keys.map(({ name, colour, mark = "area" }, index) => (
        <span key={index} className={classes.key}>
          <i data-mark={mark} style={{ color: colour }} />
          {name}
        </span>
      ))}
    </Group>
  );
}
