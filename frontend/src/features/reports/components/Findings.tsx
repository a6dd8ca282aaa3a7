import { Stack } from "@mantine/core";

import { findingsIn, hasFindings, ofKind } from "@/features/reports/findings";
import type { Results, Source } from "@/features/reports/types";

import { Evaluation } from "./Evaluation";
import { Folds } from "./Folds";
import { Importances } from "./Importances";
import { Leaderboard } from "./Leaderboard";
import { OneOf } from "./OneOf";
import { Registration } from "./Registration";

interface Props extends Source {
  results: Partial<Results>;
}

/** What one node found, or what was found of the model that it made. */
export function NodeFindings({ node, results, ...source }: Props & { node: string }) {
  if (!hasFindings(results, node)) return null;
  return (
    <Stack key={node}>
      <RunFindings results={{ ...results, ...findingsIn(results, node) }} {...source} />
    </Stack>
  );
}

/** All that a run found, as sections of its page. Where there are several models, the winner's are shown first. */
export function RunFindings({ results, ...source }: Props) {
  const { reports, exhibits } = findingsIn(results);
  const boards = ofKind(exhibits, "leaderboard");
  const winner = boards.at(-1)?.entries.find((entry) => entry.chosen)?.model_node;
  const models = new Set([...reports, ...exhibits].flatMap((item) => ("model_node" in item ? [item.model_node] : [])));
  const choice = { titleOf: source.titleOf, winner, isOneOfSeveral: models.size > 1 };
  return (
    <>
      {ofKind(exhibits, "registration").map((outcome) => (
        <Registration key={outcome.node} outcome={outcome} />
      ))}
      {boards.map((board) => (
        <Leaderboard
          key={board.node}
          board={board}
          titleOf={source.titleOf}
          pipelineId={results.pipelines?.find((made) => made.node === board.node)?.pipeline_id}
        />
      ))}
      <OneOf items={reports} param="report" {...choice}>
        {(report, picker) => <Evaluation runId={source.runId} report={report} picker={picker} />}
      </OneOf>
      <OneOf items={ofKind(exhibits, "folds")} param="folds" {...choice}>
        {(folds, picker) => <Folds folds={folds} picker={picker} />}
      </OneOf>
      <OneOf items={ofKind(exhibits, "importances")} param="importance" {...choice}>
        {(importances, picker) => <Importances importances={importances} picker={picker} />}
      </OneOf>
    </>
  );
}
