import { Alert, Code, NativeSelect, Radio, SegmentedControl, Stack, Table, Text } from "@mantine/core";
import { IconHelpCircle } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { ColumnName, Grid } from "@/features/datasets/components/Grid";
import { Warnings } from "@/features/datasets/components/Warnings";

import type { ReadOptions } from "./TableOptions";
import classes from "./upload.module.css";

interface Props {
  preview: Schemas["Preview"];
  options: ReadOptions;
  onChange: (options: ReadOptions) => void;
  stale: boolean;
}

const TYPES = ["integer", "number", "boolean", "category", "text", "id", "date", "datetime"] as const;
const ROWS_SHOWN = 15;

type CellType = (typeof TYPES)[number];

export function TablePreview({ preview, options, onChange, stale }: Props) {
  const { t } = useTranslation();
  const [view, setView] = useState("table");
  const types = new Map(Object.entries(options.types ?? {}));
  const asked = new Set(preview.ambiguities.map(({ message }) => message));
  const views = (["table", "raw"] as const).map((value) => ({ value, label: t(`reading.views.${value}`) }));
  return (
    <>
      <div className={classes.notes}>
        <Ambiguities preview={preview} options={options} onChange={onChange} />
        <Warnings title={t("datasets.warnings")} messages={preview.warnings.filter((message) => !asked.has(message))} />
      </div>
      <Section
        flush
        title={t("reading.preview")}
        description={t(preview.complete ? "reading.previewText" : "reading.startOnly")}
        actions={
          preview.raw_lines.length > 0 && <SegmentedControl size="xs" data={views} value={view} onChange={setView} />
        }
      >
        {view === "raw" && preview.raw_lines.length > 0 ? (
          <RawLines lines={preview.raw_lines} header={preview.options.header_row} />
        ) : (
          <Grid
            columns={preview.columns}
            rows={preview.rows.slice(0, ROWS_SHOWN)}
            stale={stale}
            heading={({ name, type }) => (
              <>
                <ColumnName name={name} />
                <NativeSelect
                  size="xs"
                  mt={4}
                  w={102}
                  display="inline-block"
                  aria-label={t("reading.typeOf", { name })}
                  data={TYPES.map((value) => ({ value, label: t(`types.${value}`) }))}
                  value={types.get(name) ?? type}
                  onChange={({ target }) =>
                    onChange({ ...options, types: { ...options.types, [name]: target.value as CellType } })
                  }
                />
              </>
            )}
          />
        )}
      </Section>
    </>
  );
}

function Ambiguities({ preview, options, onChange }: Omit<Props, "stale">) {
  const { t } = useTranslation();
  const chosen = new Map(Object.entries(options.notations ?? {}));
  // The reader no longer asks about a column once it is told, but the user may want to think again.
  const [answered, setAnswered] = useState<Schemas["Ambiguity"][]>([]);
  const all = [...answered.filter(({ column }) => chosen.has(column)), ...preview.ambiguities];
  const questions = preview.columns.flatMap(({ name }) => all.find(({ column }) => column === name) ?? []);
  if (questions.length === 0) return null;

  function choose(question: Schemas["Ambiguity"], notation: Schemas["Choice"]["notation"]) {
    setAnswered([question, ...answered]);
    onChange({ ...options, notations: { ...options.notations, [question.column]: notation } });
  }

  return (
    <Alert role="status" icon={<IconHelpCircle size={18} />} title={t("reading.ambiguous")}>
      <Stack gap="sm">
        {questions.map((question) => (
          <Radio.Group
            key={question.column}
            label={question.column}
            value={chosen.get(question.column) ?? question.assumed}
            onChange={(notation) => choose(question, notation)}
          >
            {question.choices.map(({ notation, label, example }) => (
              <Radio
                key={notation}
                size="xs"
                mt={6}
                value={notation}
                label={`${label}: ${example}`}
                // A click on what was assumed changes nothing on the page, but settles the question.
                onClick={() =>
                  notation === question.assumed && !chosen.has(question.column) && choose(question, notation)
                }
              />
            ))}
          </Radio.Group>
        ))}
      </Stack>
    </Alert>
  );
}

function RawLines({ lines, header }: { lines: string[]; header?: number | null }) {
  return (
    <Table.ScrollContainer minWidth={0} type="native" tabIndex={0}>
      <Table verticalSpacing={1} withRowBorders={false} mb="xs">
        <Table.Tbody>
          {lines.map((line, index) => (
            <Table.Tr key={index} bg={index + 1 === header ? "var(--mantine-primary-color-light)" : undefined}>
              <Table.Td w={1} ta="right" pr={0}>
                <Text fz={12} c="dimmed">
                  {index + 1}
                </Text>
              </Table.Td>
              <Table.Td>
                <Code bg="transparent" style={{ whiteSpace: "pre" }}>
                  {line.replaceAll("\t", " ⇥ ")}
                </Code>
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}
