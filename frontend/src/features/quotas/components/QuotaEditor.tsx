import { Alert, Box, Button, Group, Loader, Modal, Stack, Text, Title } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { useId, useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { usePreview, useSetQuota } from "@/features/quotas/api/quotas";
import { draftOf, quotaOf } from "@/features/quotas/draft";

import { Effects } from "./Effects";
import { QuotaFields } from "./QuotaFields";

interface Props {
  standing: Schemas["TeamQuotaOut"];
  capacity: Schemas["CapacityOut"][];
  onClose: () => void;
}

/** A team's limits beside what saving them would do. Nothing can be saved before its effects have been shown. */
export function QuotaEditor({ standing, capacity, onClose }: Props) {
  const { t } = useTranslation();
  const heading = useId();
  const [initial] = useState(() => draftOf(standing, capacity));
  const [opened] = useState(standing.quota);
  const [draft, setDraft] = useState(initial);
  const [settled] = useDebouncedValue(draft, 300);
  const changed = JSON.stringify(quotaOf(draft)) !== JSON.stringify(quotaOf(initial));
  const preview = usePreview(standing.team_id, quotaOf(settled), settled !== initial);
  const save = useSetQuota(standing.team_id);
  const checking = changed && (settled !== draft || preview.isPending || preview.isPlaceholderData);
  const ready = changed && !checking && preview.isSuccess;
  const overtaken = save.isIdle && JSON.stringify(standing.quota) !== JSON.stringify(opened);
  const victims = ready ? preview.data.preempted_count : 0;

  function submit() {
    save.mutate(quotaOf(draft), {
      onSuccess: () => {
        notifications.show({ color: "teal", message: t("quotas.saved", { team: standing.team }) });
        onClose();
      },
    });
  }

  return (
    <Modal
      opened
      size={980}
      title={t("quotas.editorTitle", { team: standing.team })}
      closeOnClickOutside={!changed}
      closeButtonProps={{ "aria-label": t("common.close") }}
      onClose={onClose}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (ready) submit();
        }}
      >
        <Box display="grid" style={{ gap: 24, gridTemplateColumns: "minmax(0, 1fr) 340px" }}>
          <QuotaFields standing={standing} capacity={capacity} draft={draft} onChange={setDraft} />
          <Box component="section" aria-labelledby={heading} pos="relative" bg="var(--page)" bdrs="md">
            <Stack pos="absolute" inset={0} p="md" gap="sm" style={{ overflowY: "auto" }}>
              <Group justify="space-between">
                <Title id={heading} order={3}>
                  {t("quotas.effects")}
                </Title>
                {checking && <Loader size={14} aria-label={t("common.loading")} />}
              </Group>
              <Box aria-live="polite" opacity={checking ? 0.45 : 1}>
                {!changed && <Text c="dimmed">{t("quotas.effectsHint")}</Text>}
                {changed && <ErrorNote error={preview.error} />}
                {changed && preview.isSuccess && <Effects preview={preview.data} />}
              </Box>
            </Stack>
          </Box>
        </Box>
        <Stack mt="lg" gap="sm">
          {overtaken && <Alert color="orange">{t("quotas.overtaken")}</Alert>}
          <ErrorNote error={save.error} />
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={onClose}>
              {t("common.cancel")}
            </Button>
            <Button type="submit" color={victims > 0 ? "red" : undefined} loading={save.isPending} disabled={!ready}>
              {victims > 0 ? t("quotas.saveAndPreempt", { count: victims }) : t("quotas.save")}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
