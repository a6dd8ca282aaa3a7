import { Box, Button, Code, Select, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import { Fragment, useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import { IconButton } from "@/components/IconButton";
import { BUILT_IN, lacksDefault, nameFault, type Parameter, reference, TYPES } from "@/features/parameters/parameters";

import { ValueInput } from "./ValueInput";

interface Props {
  parameters: Parameter[];
  onSave: (parameters: Parameter[]) => void;
  onClose: () => void;
}

const MOST = 50;
const BLANK: Parameter = { name: "", type: "text", default: "", description: "" };
const GRID = { gridTemplateColumns: "1.1fr 156px 1.1fr 1.4fr 28px", gap: 8, alignItems: "start" };

/** Declares the parameters of a pipeline's runs. */
export function ParametersDialog({ parameters, onSave, onClose }: Props) {
  const { t } = useTranslation();
  const [rows, setRows] = useState(parameters);
  const [tried, setTried] = useState(false);

  function change(index: number, changes: Partial<Parameter>) {
    setRows(rows.map((row, other) => (other === index ? { ...row, ...changes } : row)));
  }

  function submit() {
    setTried(true);
    if (rows.some((row, index) => nameFault(rows, index) ?? lacksDefault(row))) return;
    onSave(rows);
    onClose();
  }

  const titles = [t("common.name"), t("common.type"), t("parameters.default"), t("parameters.description")] as const;
  return (
    <FormDialog
      size={780}
      title={t("parameters.title")}
      submit={t("parameters.save")}
      request={{ isPending: false, error: null }}
      onSubmit={submit}
      onClose={onClose}
    >
      <Text c="dimmed">{t("parameters.text", { example: reference("name") })}</Text>
      {rows.length > 0 && (
        <Box display="grid" style={GRID}>
          {[...titles, ""].map((title) => (
            <Text key={title} fw={540} mb={-4} aria-hidden>
              {title}
            </Text>
          ))}
          {rows.map((row, index) => {
            const fault = (tried || row.name) && nameFault(rows, index);
            return (
              <Fragment key={index}>
                <TextInput
                  aria-label={titles[0]}
                  autoComplete="off"
                  autoFocus={row === BLANK}
                  value={row.name}
                  error={fault && t(`parameters.faults.${fault}`)}
                  onChange={({ target }) => change(index, { name: target.value })}
                />
                <Select
                  aria-label={titles[1]}
                  allowDeselect={false}
                  data={TYPES.map((type) => ({ value: type, label: t(`parameters.types.${type}`) }))}
                  value={row.type}
                  onChange={(type) => type && type !== row.type && change(index, { type, default: "" })}
                />
                <ValueInput
                  aria-label={titles[2]}
                  type={row.type}
                  value={row.default}
                  error={tried && lacksDefault(row) && t("parameters.faults.noDefault")}
                  onChange={(value) => change(index, { default: value })}
                />
                <TextInput
                  aria-label={titles[3]}
                  maxLength={300}
                  value={row.description}
                  onChange={({ target }) => change(index, { description: target.value })}
                />
                <IconButton
                  mt={4}
                  icon={IconTrash}
                  label={t("parameters.remove")}
                  onClick={() => setRows(rows.filter((_, other) => other !== index))}
                />
              </Fragment>
            );
          })}
        </Box>
      )}
      <Button
        variant="light"
        w="fit-content"
        leftSection={<IconPlus size={16} />}
        disabled={rows.length >= MOST}
        onClick={() => setRows([...rows, BLANK])}
      >
        {t("parameters.add")}
      </Button>
      <Stack gap={4}>
        <Text fw={540}>{t("parameters.builtIn")}</Text>
        {BUILT_IN.map((name) => (
          <Text key={name} c="dimmed">
            <Code>{reference(name)}</Code> {t(`parameters.${name}`, { example: reference(`${name} - 7`) })}
          </Text>
        ))}
      </Stack>
    </FormDialog>
  );
}
