import { Anchor, Group } from "@mantine/core";
import { Link } from "react-router";

import type { Placed } from "@/features/tracking/chosen";
import { Swatch } from "@/features/tracking/components/Swatch";
import classes from "@/features/tracking/components/tracking.module.css";
import { useLooks } from "@/features/tracking/looks";
import { useProjectPaths } from "@/lib/route";

export function RunLegend({ runs }: { runs: Placed[] }) {
  return (
    <Group gap="md" style={{ rowGap: 2 }}>
      {runs.map((run) => (
        <RunKey key={run.id} run={run} />
      ))}
    </Group>
  );
}

export function RunKey({ run: { id, label, place } }: { run: Placed }) {
  const to = useProjectPaths();
  const lookAt = useLooks();
  return (
    <span className={classes.key}>
      <Swatch look={lookAt(place)} />
      <Anchor component={Link} to={to.trackedRun(id)} c="var(--mantine-color-text)" truncate title={label}>
        {label}
      </Anchor>
    </span>
  );
}
