import { Box, Group, Loader, NavLink, Text } from "@mantine/core";
import { IconAlertCircleFilled, IconCircleCheckFilled } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Problem } from "@/features/catalogue/types";
import { titleOf } from "@/features/graph/ports";
import { useEditing } from "@/features/pipelines/editing";

export function ProblemList({ onPick }: { onPick: (problem: Problem) => void }) {
  const { t } = useTranslation();
  const { catalogue, graph, analysis, analysisError } = useEditing();
  const problems = analysis?.problems ?? [];
  const fault = <IconAlertCircleFilled size={18} color="var(--mantine-color-red-6)" style={{ flex: "none" }} />;

  function verdict() {
    if (analysisError) return [fault, t("canvas.checkFailed", { reason: analysisError.message })] as const;
    if (!analysis) return [<Loader size={16} color="gray" />, t("canvas.checking")] as const;
    if (problems.length) return [fault, t("canvas.problems", { count: problems.length })] as const;
    return [<IconCircleCheckFilled size={18} color="var(--mantine-color-teal-6)" />, t("canvas.ready")] as const;
  }

  const [icon, message] = verdict();
  return (
    <Box component="section" aria-label={t("canvas.problemList")} style={{ borderTop: "1px solid var(--line)" }}>
      <Group role="status" gap={8} px="md" py="sm" wrap="nowrap">
        {icon}
        <Text fw={560}>{message}</Text>
      </Group>
      <Box mah="26vh" style={{ overflowY: "auto" }}>
        {problems.map((problem, index) => (
          <NavLink
            key={index}
            component="button"
            px="md"
            py={6}
            label={problem.node && titleOf(catalogue, graph, problem.node)}
            description={problem.message}
            styles={{ label: { fontSize: 12.5, fontWeight: 560 }, description: { overflowWrap: "anywhere" } }}
            onClick={() => onPick(problem)}
          />
        ))}
      </Box>
    </Box>
  );
}
