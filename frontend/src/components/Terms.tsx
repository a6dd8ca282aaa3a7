import { Box, Text } from "@mantine/core";
import { Fragment, type ReactNode } from "react";

/** Labels and their values. A row without a value is left out. */
export function Terms({ rows }: { rows: [string, ReactNode][] }) {
  return (
    <Box component="dl" m={0} display="grid" style={{ gridTemplateColumns: "auto minmax(0, 1fr)", gap: "6px 20px" }}>
      {rows
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([label, value]) => (
          <Fragment key={label}>
            <Text component="dt" c="dimmed">
              {label}
            </Text>
            <Text component="dd" m={0} style={{ overflowWrap: "anywhere" }}>
              {value}
            </Text>
          </Fragment>
        ))}
    </Box>
  );
}
