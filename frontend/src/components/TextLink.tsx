import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

export function TextLink({ to, target, children }: { to: string; target?: "_blank"; children: ReactNode }) {
  return (
    <Anchor component={Link} to={to} target={target} fw={540}>
      {children}
    </Anchor>
  );
}
