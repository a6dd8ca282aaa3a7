import { Button, Group, Input, Stack, Text } from "@mantine/core";
import { IconArrowUp, IconPlus, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { IconButton } from "@/components/IconButton";
import { readRecords, storedList, withParam } from "@/features/catalogue/params";
import type { Params } from "@/features/catalogue/types";

import type { FieldProps } from "./field";
import classes from "./fields.module.css";

interface Props extends FieldProps {
  form: (record: Params, onChange: (name: string, value: unknown) => void) => ReactNode;
}

/** A list of small forms, such as a filter's conditions. */
export function RecordsField({ spec, value, frame, form, onChange }: Props) {
  const { t } = useTranslation();
  const records = readRecords(value);
  const store = (next: Params[]) => onChange(storedList(next, spec));
  return (
    <Input.Wrapper {...frame} labelElement="div" role="group" aria-label={spec.title}>
      <Stack gap={6} my={6} align="stretch">
        {records.map((record, index) => {
          const name = t("fields.record", { title: spec.title, number: index + 1 });
          return (
            <div key={index} role="group" aria-label={name} className={classes.record}>
              <Group gap={0} mb={2}>
                <Text fz={11} c="dimmed" flex={1}>
                  {index + 1}
                </Text>
                {index > 0 && (
                  <IconButton
                    size="sm"
                    icon={IconArrowUp}
                    label={t("fields.moveUp")}
                    onClick={() => store(records.toSpliced(index, 1).toSpliced(index - 1, 0, record))}
                  />
                )}
                <IconButton
                  size="sm"
                  icon={IconX}
                  label={t("fields.remove")}
                  onClick={() => store(records.toSpliced(index, 1))}
                />
              </Group>
              {form(record, (field, next) => store(records.with(index, withParam(record, field, next))))}
            </div>
          );
        })}
        <Button variant="light" size="xs" leftSection={<IconPlus size={14} />} onClick={() => store([...records, {}])}>
          {t("fields.add")}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}
