import { Box } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import type { Curve } from "@/features/reports/types";
import { useFormat } from "@/lib/useFormat";

type Scores = Schemas["ClassScores"];

export function ClassTable({ classes, curves }: { classes: Scores[]; curves: Curve[] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const total = classes.reduce((sum, { rows }) => sum + rows, 0);
  const number = (title: string, cell: (scores: Scores) => string): Column<Scores> => ({ title, cell, align: "right" });
  const auc = ({ name }: Scores) => {
    const curve = curves.find((one) => one.name === name);
    return curve ? format.score(curve.auc) : "–";
  };
  return (
    <Box mah={420} tabIndex={0} style={{ overflowY: "auto" }}>
      <DataTable
        items={classes}
        rowKey={({ name }) => name}
        columns={[
          { title: t("cuts.class"), cell: ({ name }) => name },
          number(t("findings.rows"), ({ rows }) => format.count(rows)),
          number(t("findings.share"), ({ rows }) => format.percent(rows / total)),
          number(t("cuts.precision"), ({ precision }) => format.percent(precision)),
          number(t("cuts.recall"), ({ recall }) => format.percent(recall)),
          number(t("cuts.f1"), ({ f1 }) => format.score(f1)),
          number(t("metrics.auc"), auc),
        ]}
      />
    </Box>
  );
}
