import { Button, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { Facts } from "@/components/Facts";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import {
  type Connection,
  useConnection,
  useDeleteConnection,
  useTestConnection,
} from "@/features/connections/api/connections";
import { BucketBrowser } from "@/features/connections/components/BucketBrowser";
import { ConnectionDialog } from "@/features/connections/components/ConnectionDialog";
import { DatabaseBrowser } from "@/features/connections/components/DatabaseBrowser";
import { Verdict } from "@/features/connections/components/Verdict";
import { Writes } from "@/features/connections/components/Writes";
import { KINDS } from "@/features/connections/targets";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function ConnectionPage() {
  return (
    <Loaded page query={useConnection(useRouteParam("connectionId"))}>
      {(connection) => <Details key={connection.address} connection={connection} />}
    </Loaded>
  );
}

function Details({ connection }: { connection: Connection }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const { id, name, target } = connection;
  const test = useTestConnection(connection.project_id);
  const remove = useDeleteConnection(id);

  function askToDelete() {
    confirm({
      title: t("common.deleteQuestion", { name }),
      text: t("connections.deleteText"),
      action: t("common.delete"),
      onConfirm: () => remove.mutate(undefined, { onSuccess: () => void navigate(to.connections) }),
    });
  }

  return (
    <Page
      title={name}
      parent={{ label: t("nav.connections"), to: to.connections }}
      description={
        <Facts>
          {KINDS[target.kind]}
          <Text span inherit style={{ overflowWrap: "anywhere" }}>
            {connection.address}
          </Text>
          {t(connection.writable ? "connections.readWrite" : "connections.readOnly")}
        </Facts>
      }
      actions={
        <ForMembers>
          <Button variant="default" onClick={askToDelete}>
            {t("common.delete")}
          </Button>
          <DialogButton
            variant="default"
            dialog={(close) => <ConnectionDialog connection={connection} onClose={close} />}
          >
            {t("connections.editShort")}
          </DialogButton>
          <Button variant="default" loading={test.isPending} onClick={() => test.mutate({ target, connection_id: id })}>
            {t("connections.test")}
          </Button>
        </ForMembers>
      }
    >
      <Verdict test={test} />
      <ForMembers>
        {target.kind === "s3" ? (
          <BucketBrowser connectionId={id} bucket={target.bucket} />
        ) : (
          <DatabaseBrowser connectionId={id} />
        )}
      </ForMembers>
      <Writes connection={connection} />
    </Page>
  );
}
