import { Box, Group, Loader, NavLink, Text } from "@mantine/core";
import { IconCircleCheckFilled } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { FindingIcon } from "@/components/flow/ProblemMark";
import type { Problem } from "@/features/catalogue/types";
import { titlesOf } from "@/features/graph/ports";
import { useEditing } from "@/features/pipelines/editing";

const LISTED = 50;

/** What stops the pipeline from running, and then what only deserves a look. */
export function ProblemList({ onPick }: { onPick: (problem: Problem) => void }) {
  const { t } = useTranslation();
  const { catalogue, graph, analysis, analysisError, warnings } = useEditing();
  const problems = analysis?.problems ?? [];
  const titles = titlesOf(catalogue, graph);

  function verdict() {
    if (analysisError) return [<FindingIcon />, t("canvas.checkFailed", { reason: analysisError.message })] as const;
    if (!analysis) return [<Loader size={16} color="gray" />, t("canvas.checking")] as const;
    if (problems.length) return [<FindingIcon />, t("canvas.problems", { count: problems.length })] as const;
    return [<IconCircleCheckFilled size={18} color="var(--mantine-color-teal-6)" />, t("canvas.ready")] as const;
  }

  const rows = (found: Problem[], warning: boolean) =>
    found.slice(0, LISTED).map((problem, index) => (
      <NavLink
        key={index}
        component="button"
        px="md"
        py={6}
        data-finding={warning ? "warning" : "problem"}
        leftSection={
          <FindingIcon
            role="img"
            aria-label={t(warning ? "marks.warning" : "marks.problem")}
            warning={warning}
            size={14}
          />
        }
        label={problem.node && (titles.get(problem.node) ?? problem.node)}
        description={problem.message}
        styles={{
          section: { alignSelf: "start", margin: "5px 10px 0 2px" },
          label: { fontSize: 12.5, fontWeight: 560 },
          description: { overflowWrap: "anywhere" },
        }}
        onClick={() => onPick(problem)}
      />
    ));

  const [icon, message] = verdict();
  return (
    <Box component="section" aria-label={t("canvas.problemList")} style={{ borderTop: "1px solid var(--line)" }}>
      <Group gap={8} px="md" py="sm" wrap="nowrap">
        {icon}
        <Text role="status" fw={560} flex={1}>
          {message}
        </Text>
        {warnings.length > 0 && (
          <Text size="xs" fw={560} flex="none" c="var(--mantine-color-orange-light-color)">
            {t("marks.warnings", { count: warnings.length })}
          </Text>
        )}
      </Group>
      <Box mah="24vh" style={{ overflowY: "auto" }}>
        {rows(problems, false)}
        {rows(warnings, true)}
      </Box>
    </Box>
  );
}
