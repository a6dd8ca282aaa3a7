import { Button, Group, Select, Text } from "@mantine/core";
import { IconArrowBackUp } from "@tabler/icons-react";
import type { Ref } from "react";
import { useTranslation } from "react-i18next";

import { type Gallery, UNLABELLED } from "@/features/images/api/gallery";
import type { Labelling } from "@/features/images/useLabelling";

interface Props {
  gallery: Gallery;
  labelling: Labelling;
  canUndo: boolean;
  chooser: Ref<HTMLInputElement>;
  /** Gives the keys back to the images. */
  onDone: () => void;
}

export function SelectionBar({ gallery, labelling, canUndo, chooser, onDone }: Props) {
  const { t } = useTranslation();
  const choices = [...gallery.classes, { id: UNLABELLED, name: t("images.unlabelled") }];
  return (
    <Group gap="xs" px="md" py={8} mb={4} pos="sticky" top={0} bg="var(--mantine-color-body)" style={{ zIndex: 2 }}>
      <Select
        key={labelling.steps}
        ref={chooser}
        size="xs"
        w={220}
        searchable
        selectFirstOptionOnChange
        // Without this, a timer that starts as the list opens can undo the selection under a quick typist.
        selectFirstOptionOnDropdownOpen
        limit={100}
        aria-label={t("images.giveClass")}
        placeholder={t("images.giveClass")}
        nothingFoundMessage={t("list.noMatch")}
        data={choices.map(({ id, name }) => ({ value: String(id), label: name }))}
        value={null}
        onChange={(id) => {
          if (id !== null) labelling.give(Number(id));
          onDone();
        }}
      />
      <Text size="xs" fw={560} role="status">
        {labelling.count > 0 && t("images.selected", { count: labelling.count })}
      </Text>
      {!labelling.all && gallery.count > 0 && (
        <Button size="compact-xs" variant="subtle" onClick={labelling.selectAll}>
          {t("images.selectAll", { count: gallery.count })}
        </Button>
      )}
      {labelling.count > 0 && (
        <Button size="compact-xs" variant="subtle" color="gray" onClick={labelling.clear}>
          {t("images.clear")}
        </Button>
      )}
      <Button
        ml="auto"
        size="xs"
        variant="default"
        disabled={!canUndo}
        leftSection={<IconArrowBackUp size={14} />}
        onClick={labelling.undo}
      >
        {t("images.undo")}
      </Button>
    </Group>
  );
}
