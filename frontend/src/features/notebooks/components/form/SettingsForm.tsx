import { Button, Group, Stack } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { Loaded } from "@/components/Loaded";
import type { Draft } from "@/features/notebooks/draft";
import type { Size } from "@/features/notebooks/sizes";
import { useSizing } from "@/features/notebooks/useSizing";
import { useOffer } from "@/features/workloads/api/hardware";

import { SettingsFields } from "./SettingsFields";

interface Props {
  initial: Draft;
  submit: string;
  /** Where Cancel leads. */
  back: string;
  request: { isPending: boolean; isSuccess: boolean; error: Error | null; reset: () => void };
  disabled?: boolean;
  onSubmit: (draft: Draft, size: Size) => void;
}

export function SettingsForm(props: Props) {
  return <Loaded query={useOffer()}>{(offer) => <Form {...props} offer={offer} />}</Loaded>;
}

function Form({ offer, initial, submit, back, request, disabled, onSubmit }: Props & { offer: Schemas["OfferOut"] }) {
  const { t } = useTranslation();
  const sizing = useSizing(offer);
  const [draft, setDraft] = useState(initial);

  function onChange(changes: Partial<Draft>) {
    setDraft((earlier) => ({ ...earlier, ...changes }));
    if (request.error) request.reset();
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(draft, draft.size ?? sizing.usual);
      }}
    >
      <Stack>
        <SettingsFields sizing={sizing} draft={draft} onChange={onChange} />
        <ErrorNote error={request.error} />
        <Group justify="flex-end" gap="xs">
          <Button component={Link} to={back} variant="default">
            {t("common.cancel")}
          </Button>
          {/* The next page takes a moment to come, in which a second click would make a second notebook. */}
          <Button type="submit" disabled={disabled} loading={request.isPending || request.isSuccess}>
            {submit}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
