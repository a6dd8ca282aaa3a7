import { Button, FileButton, Select, Stack, Textarea } from "@mantine/core";
import { IconFileUpload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { ENTRY, placesOf, WHOLE } from "@/features/models/modelFiles";

interface Props {
  description: string;
  paths: string[];
  place: string;
  onPlace: (place: string) => void;
  source: string;
  onSource: (source: string) => void;
}

export function PredictEditor({ description, paths, place, onPlace, source, onSource }: Props) {
  const { t } = useTranslation();
  return (
    <Section
      title={ENTRY}
      description={description}
      actions={
        <FileButton accept=".py" onChange={(file) => void file?.text().then(onSource)}>
          {(props) => (
            <Button {...props} size="compact-sm" variant="default" leftSection={<IconFileUpload size={14} />}>
              {t("registering.open")}
            </Button>
          )}
        </FileButton>
      }
    >
      <Stack>
        <Select
          label={t("registering.files")}
          description={t("registering.filesText")}
          searchable
          allowDeselect={false}
          data={[{ value: WHOLE, label: t("registering.whole") }, ...placesOf(paths)]}
          value={place}
          onChange={(next) => onPlace(next ?? WHOLE)}
        />
        <Textarea
          label={t("registering.source")}
          description={t("registering.sourceText")}
          autosize
          minRows={10}
          maxRows={28}
          spellCheck={false}
          wrap="off"
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 12.5, overflowX: "auto" } }}
          value={source}
          onChange={({ target }) => onSource(target.value)}
        />
      </Stack>
    </Section>
  );
}
