import { Box, Image, Modal, SimpleGrid, Table, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { type Cell, useExamples } from "@/features/reports/api/examples";
import type { Report } from "@/features/reports/types";
import { plainText } from "@/lib/format";
import { useFormat } from "@/lib/useFormat";

import classes from "./examples.module.css";

type Example = Schemas["ExampleOut"];

interface Props {
  runId: string;
  report: Report;
  cell: Cell;
}

interface Verdict {
  title: string;
  text: (example: Example) => string;
}

/** The evaluated rows, the most surprising first. */
export function Examples({ runId, report, cell }: Props) {
  const [page, setPage] = useState(1);
  const verdicts = useVerdicts(report.task);
  return (
    <Loaded query={useExamples(runId, report.node, cell, page)}>
      {(found) => (
        <>
          {found.items.some(({ thumbnail }) => thumbnail) ? (
            <Gallery page={found} verdicts={verdicts} />
          ) : (
            <Rows page={found} verdicts={verdicts} />
          )}
          <Pager count={found.count} page={page} onChange={setPage} />
        </>
      )}
    </Loaded>
  );
}

export function ExamplesDialog({
  cell,
  onClose,
  ...rest
}: Omit<Props, "cell"> & { cell: Cell | null; onClose: () => void }) {
  const { t } = useTranslation();
  const { actual, predicted = "" } = cell ?? {};
  const title =
    actual === undefined
      ? t("examples.typical", { name: predicted })
      : actual === predicted
        ? t("examples.right", { actual })
        : t("examples.wrong", { actual, predicted });
  return (
    <Modal
      opened={cell !== null}
      onClose={onClose}
      title={title}
      size={1000}
      transitionProps={{ exitDuration: 0 }}
      closeButtonProps={{ "aria-label": t("common.close") }}
    >
      {cell && <Examples cell={cell} {...rest} />}
    </Modal>
  );
}

function useVerdicts(task: Report["task"]): Verdict[] {
  const { t } = useTranslation();
  const format = useFormat();
  const show = (value: string | number | null) => (typeof value === "string" ? value : format.measure(value));
  const actual: Verdict = { title: t("report.actual"), text: (example) => show(example.actual) };
  const predicted: Verdict = { title: t("report.predicted"), text: (example) => show(example.predicted) };
  switch (task) {
    case "classification":
      return [actual, predicted, { title: t("examples.confidence"), text: ({ measure }) => format.percent(measure!) }];
    case "regression":
      return [actual, predicted, { title: t("report.residual"), text: (row) => show(+row.actual! - +row.predicted) }];
    case "clustering":
      return [{ title: t("examples.distance"), text: ({ measure }) => show(measure) }];
    case "anomaly":
      return [{ title: t("anomalies.score"), text: ({ measure }) => format.score(measure!) }, predicted];
    case "tensors":
    case "custom":
      return [];
  }
}

function Rows({ page: { columns, items }, verdicts }: { page: Schemas["ExamplePage"]; verdicts: Verdict[] }) {
  const { t } = useTranslation();
  return (
    <div className={classes.frame} tabIndex={0}>
      <Table className={classes.rows} stickyHeader aria-label={t("examples.title")}>
        <Table.Thead>
          <Table.Tr>
            {[t("examples.row"), ...verdicts.map(({ title }) => title), ...columns].map((title, place) => (
              <Table.Th key={place}>{title}</Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((example) => (
            <Table.Tr key={example.row}>
              <Table.Td c="dimmed">{example.row}</Table.Td>
              {verdicts.map(({ title, text }) => (
                <Table.Td key={title} fw={600}>
                  {text(example)}
                </Table.Td>
              ))}
              {example.values.map(plainText).map((text, place) => (
                <Table.Td key={place} data-long={text.length > 40 || undefined}>
                  {text}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

function Gallery({ page: { columns, items }, verdicts }: { page: Schemas["ExamplePage"]; verdicts: Verdict[] }) {
  const { t } = useTranslation();
  return (
    <SimpleGrid component="ul" cols={5} p={0} mt={0} mb="sm" aria-label={t("examples.title")}>
      {items.map((example) => {
        const name = plainText(example.values[columns.indexOf("path")]) || `${t("examples.row")} ${example.row}`;
        return (
          <Box component="li" key={example.row} className={classes.picture}>
            {example.thumbnail && <Image src={example.thumbnail} alt={name} h={96} fit="contain" />}
            <Text size="xs" fw={560} truncate title={name} mt={4}>
              {name}
            </Text>
            {verdicts.map(({ title, text }) => (
              <Text key={title} size="xs" c="dimmed" truncate>
                {title}: {text(example)}
              </Text>
            ))}
          </Box>
        );
      })}
    </SimpleGrid>
  );
}
