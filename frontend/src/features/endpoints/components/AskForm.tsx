import { Button, Group, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import type { Endpoint } from "@/features/endpoints/api/endpoints";

interface Props {
  endpoint: Endpoint;
  request: { isPending: boolean; error: Error | null };
  incomplete?: boolean;
  answer: ReactNode;
  onSubmit: () => void;
  children: ReactNode;
}

/** Fields, the button that sends them to the endpoint, and what it said. */
export function AskForm({ endpoint, request, incomplete, answer, onSubmit, children }: Props) {
  const { t } = useTranslation();
  const isDown = endpoint.serving_version === null || endpoint.state === "stopped";
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      <Stack>
        {children}
        <Group>
          <Button type="submit" loading={request.isPending} disabled={isDown || incomplete}>
            {t("try.predict")}
          </Button>
        </Group>
        <ErrorNote error={request.error} />
        <div aria-live="polite" hidden={!answer}>
          {answer}
        </div>
      </Stack>
    </form>
  );
}
