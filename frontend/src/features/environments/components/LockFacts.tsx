import { Anchor, Modal, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useTranslation } from "react-i18next";

import { Facts } from "@/components/Facts";
import type { Lock } from "@/features/environments/api/environments";

import { Packages } from "./Packages";

/** One line on what a job or a model runs in, which opens its exact versions. */
export function LockFacts({ lock }: { lock: Lock | null | undefined }) {
  const { t } = useTranslation();
  const [opened, { open, close }] = useDisclosure();
  if (!lock) return <>{t("environments.nodesPython")}</>;
  const { name, requirements, versions, python } = lock;
  return (
    <>
      <Facts>
        {name}
        {versions ? (
          <Anchor component="button" type="button" inherit onClick={open}>
            {t("environments.lockedPackages", { count: versions.length })}
          </Anchor>
        ) : (
          <Text span inherit c="dimmed" title={requirements.join(", ")}>
            {t("environments.notLocked")}
          </Text>
        )}
      </Facts>
      {versions && (
        <Modal
          opened={opened}
          size={680}
          title={`${name} · ${python}`}
          onClose={close}
          closeButtonProps={{ "aria-label": t("common.close") }}
        >
          <Packages requirements={requirements} versions={versions} />
        </Modal>
      )}
    </>
  );
}
