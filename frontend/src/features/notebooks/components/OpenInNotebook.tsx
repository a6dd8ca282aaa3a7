import { ActionIcon, Button, Group, Radio, ScrollArea, Stack, Text, Tooltip } from "@mantine/core";
import { useFocusReturn } from "@mantine/hooks";
import { IconNotebook } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ForMembers } from "@/components/ForMembers";
import { FormDialog } from "@/components/FormDialog";
import { Loaded } from "@/components/Loaded";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { isOff, isOn, useCreateNotebook, useNotebooks, useStartNotebook } from "@/features/notebooks/api/notebooks";
import { BLANK, startRequest } from "@/features/notebooks/draft";
import type { Size } from "@/features/notebooks/sizes";
import { type Source, sourceText } from "@/features/notebooks/sources";
import { useCanStart } from "@/features/notebooks/useCanStart";
import { useEnter } from "@/features/notebooks/useEnter";
import { useSizing } from "@/features/notebooks/useSizing";
import { useOffer } from "@/features/workloads/api/hardware";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { SizeFields } from "./form/SizeFields";
import classes from "./notebooks.module.css";
import { Obstacles } from "./Obstacles";
import { SizeText } from "./Settings";

const NEW = "new";
const MOST_LISTED = 100;

interface Props {
  source: Source;
  /** Stores what the page has of the source, or throws why it cannot. */
  save?: () => Promise<void>;
  iconOnly?: boolean;
}

/** Asks which notebook, starts that if need be, and enters it at a new file that loads the source. */
export function OpenInNotebook({ source, save, iconOnly }: Props) {
  const { t } = useTranslation();
  const offer = useOffer();
  const asking = useMutation({
    mutationFn: async () => {
      await save?.();
      return offer.data ?? (await offer.refetch({ throwOnError: true })).data;
    },
  });
  useFocusReturn({ opened: asking.isSuccess });
  const label = t("notebooks.opening.title");
  const button = { variant: "default", flex: "none", onClick: () => asking.mutate() };
  return (
    <ForMembers>
      {iconOnly ? (
        <Tooltip label={label}>
          <ActionIcon {...button} size="input-sm" aria-label={label}>
            <IconNotebook size={17} />
          </ActionIcon>
        </Tooltip>
      ) : (
        <Button {...button} leftSection={<IconNotebook size={16} />}>
          {label}
        </Button>
      )}
      {asking.data && <Dialog source={source} offer={asking.data} onClose={asking.reset} />}
    </ForMembers>
  );
}

function Dialog({ source, offer, onClose }: { source: Source; offer: Schemas["OfferOut"]; onClose: () => void }) {
  const { t } = useTranslation();
  const project = useProjectId();
  const to = useProjectPaths();
  const query = useNotebooks(project, { mine: true, limit: MOST_LISTED });
  const sizing = useSizing(offer);
  const [size, setSize] = useState<Size>();
  const [picked, setPicked] = useState<string>();
  const create = useCreateNotebook(project);
  const start = useStartNotebook({ inlineError: true });
  const canStart = useCanStart();
  const enter = useEnter();
  const own = query.data?.items ?? [];
  const chosen = picked ? own.find(({ id }) => id === picked) : (own.find(isOn) ?? own.find(isOff));
  const { error, isPending, isSuccess } = chosen ? start : create;

  function submit() {
    setPicked(chosen?.id ?? NEW);
    const then = { onSuccess: (notebook: (typeof own)[number]) => void enter(notebook, source) };
    if (!chosen) create.mutate(startRequest(BLANK, size ?? sizing.usual), then);
    else if (isOn(chosen)) then.onSuccess(chosen);
    else start.mutate(chosen.id, then);
  }

  return (
    <FormDialog
      size={720}
      title={t("notebooks.opening.title")}
      submit={t(chosen && isOn(chosen) ? "notebooks.open" : "notebooks.opening.startAndOpen")}
      request={{ error, isPending: isPending || isSuccess }}
      incomplete={!canStart || !query.data}
      onSubmit={submit}
      onClose={onClose}
    >
      <Text c="dimmed">{t(`notebooks.opening.about.${source.kind}`)}</Text>
      {!canStart && <Obstacles />}
      <Loaded query={query}>
        {() => (
          <>
            {own.length > 0 && (
              <Radio.Group aria-label={t("notebooks.opening.which")} value={chosen?.id ?? NEW} onChange={setPicked}>
                <ScrollArea.Autosize mah={260}>
                  <Stack gap={6}>
                    {own.map(({ id, name, state, hardware }) => (
                      <Radio.Card key={id} value={id} disabled={state === "stopping"} className={classes.card}>
                        <Group gap="sm" wrap="nowrap" w="100%">
                          <Radio.Indicator size="xs" />
                          <Text fw={560} truncate mr="auto">
                            {name}
                          </Text>
                          <Text size="xs" c="dimmed" flex="none">
                            <SizeText hardware={hardware} />
                          </Text>
                          <StateBadge state={state} steady={state === "running"} />
                        </Group>
                      </Radio.Card>
                    ))}
                  </Stack>
                </ScrollArea.Autosize>
                <Radio.Card value={NEW} mt={6} className={classes.card}>
                  <Group gap="sm">
                    <Radio.Indicator size="xs" />
                    <Text fw={560}>{t("notebooks.new")}</Text>
                  </Group>
                </Radio.Card>
              </Radio.Group>
            )}
            {!chosen && (
              <Stack gap={6}>
                <SizeFields sizing={sizing} size={size ?? sizing.usual} onChange={setSize} />
                <Text size="xs">
                  <TextLink to={to.newNotebook(sourceText(source))}>{t("notebooks.opening.more")}</TextLink>
                </Text>
              </Stack>
            )}
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
