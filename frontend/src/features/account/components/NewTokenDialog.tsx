import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { NameDialog } from "@/components/NameDialog";
import { useCreateToken } from "@/features/account/api/tokens";

interface Props {
  onCreated: (token: Schemas["NewTokenOut"]) => void;
  onClose: () => void;
}

export function NewTokenDialog({ onCreated, onClose }: Props) {
  const { t } = useTranslation();
  const create = useCreateToken();
  return (
    <NameDialog
      title={t("tokens.new")}
      text={t("tokens.newText")}
      submit={t("common.create")}
      request={create}
      onClose={onClose}
      onSubmit={(name) => create.mutate(name, { onSuccess: (token) => (onCreated(token), onClose()) })}
    />
  );
}
