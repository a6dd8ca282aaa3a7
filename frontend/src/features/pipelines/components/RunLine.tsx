import { Anchor, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { ForMembers } from "@/components/ForMembers";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";
import { titlesOf } from "@/features/graph/ports";
import { useEditing } from "@/features/pipelines/editing";
import type { Run } from "@/features/runs/api/runs";
import { isActive, useCancelWorkload } from "@/features/workloads/api/workloads";
import { useProjectPaths } from "@/lib/route";

const LINK = { fz: "xs", fw: 560, flex: "none" } as const;

/** A run in one line: what it is doing, or how it ended. */
export function RunLine({ run, onShow }: { run: Run; onShow: (node: string) => void }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { catalogue, graph, runs } = useEditing();
  const cancel = useCancelWorkload(run.id);
  const titles = new Map([...titlesOf(catalogue, run.graph), ...titlesOf(catalogue, graph)]);
  const nodes = Object.entries(run.nodes);
  const first = (state: string) => nodes.find(([, node]) => node.state === state)?.[0];
  const [running, culprit] = [first("running"), first("failed")];
  const done = nodes.filter(([, node]) => node.state === "succeeded");
  const cancelling = run.cancel_requested || cancel.isPending || cancel.isSuccess;

  function news(): string {
    if (run.state === "succeeded") {
      const cached = done.filter(([, node]) => node.cached).length;
      const stale = [...runs.outcomes.values()].some((outcome) => outcome.run === run && outcome.stale);
      const parts = [
        run.up_to && t("dock.upTo", { title: titles.get(run.up_to) }),
        t("dock.tally", { computed: done.length - cached, cached }),
        stale && t("dock.edited"),
      ];
      return parts.filter(Boolean).join(" · ");
    }
    if (!isActive(run)) return run.reason;
    if (running) return t("runs.step", { number: done.length + 1, total: nodes.length, title: titles.get(running) });
    return run.reason || t(done.length ? "runs.finishing" : "runs.starting");
  }

  return (
    <>
      <StateBadge state={run.state} />
      <Text role="status" size="xs" c="dimmed" flex={1} truncate title={news()}>
        {news()}
      </Text>
      {!isActive(run) && (
        <Text size="xs" c="dimmed" flex="none">
          <TimeAgo time={run.created_at} />
        </Text>
      )}
      {run.state === "failed" && culprit && (
        <Anchor component="button" {...LINK} onClick={() => onShow(culprit)}>
          {t("dock.showFault")}
        </Anchor>
      )}
      {isActive(run) && (
        <ForMembers>
          <Anchor
            component="button"
            {...LINK}
            c={cancelling ? "dimmed" : "red"}
            disabled={cancelling}
            onClick={() => cancel.mutate()}
          >
            {t(cancelling ? "runs.cancelling" : "runs.cancel")}
          </Anchor>
        </ForMembers>
      )}
      <Anchor component={Link} to={to.run(run.id)} {...LINK}>
        {t("dock.open")}
      </Anchor>
    </>
  );
}
