import { Group } from "@mantine/core";
import { Children, Fragment, type ReactNode } from "react";

/** Short facts on one line, with dots between them. */
export function Facts({ children }: { children: ReactNode }) {
  return (
    <Group gap={8} style={{ rowGap: 0 }}>
      {Children.toArray(children)
        .filter((fact) => fact !== "")
        .map((fact, index) => (
          <Fragment key={index}>
            {index > 0 && <span aria-hidden>·</span>}
            <span>{fact}</span>
          </Fragment>
        ))}
    </Group>
  );
}
