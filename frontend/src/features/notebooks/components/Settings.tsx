import { Button } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Section } from "@/components/Section";
import { Terms } from "@/components/Terms";
import type { Notebook } from "@/features/notebooks/api/notebooks";
import { secretText } from "@/features/notebooks/draft";
import { useWording } from "@/features/notebooks/useWording";
import { useAmounts } from "@/features/resources/useAmounts";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function SizeText({ hardware }: { hardware: Pick<Notebook["hardware"], "cpus" | "memory_gb" | "gpus"> }) {
  const { cpus, memory, gpus } = useWording();
  return [cpus(hardware.cpus), memory(hardware.memory_gb), hardware.gpus > 0 && gpus(hardware.gpus)]
    .filter(Boolean)
    .join(" · ");
}

export function Settings({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { span } = useWording();
  const { bytes } = useFormat();
  const { model } = useAmounts();
  const { id, mine, hardware, environment, repository, ref, secrets, idle_seconds, network, home } = notebook;
  const place = home.on_site_volume
    ? t("notebooks.home.onVolume")
    : home.node_name && t("notebooks.home.onNode", { node: home.node_name });
  const edit = (
    <Button component={Link} to={to.editNotebook(id)} variant="default" size="xs">
      {t("notebooks.edit")}
    </Button>
  );
  return (
    <Section title={t("notebooks.settings")} actions={mine && edit}>
      <Terms
        rows={[
          [t("notebooks.size.title"), <SizeText hardware={hardware} />],
          [t("hardware.gpuModel"), model(hardware.gpu_model)],
          [t("environments.one"), environment ?? t("notebooks.usualEnvironment")],
          [t("notebooks.idle"), span(idle_seconds)],
          [t("jobs.code.repository"), repository],
          [t("notebooks.ref"), ref],
          [t("secrets.title"), Object.entries(secrets).map(secretText).join(", ")],
          [t("notebooks.home.title"), [home.size !== null && bytes(home.size), place].filter(Boolean).join(" · ")],
          [t("notebooks.network.title"), t(network ? "notebooks.network.reaches" : "notebooks.network.offByAdmin")],
        ]}
      />
    </Section>
  );
}
