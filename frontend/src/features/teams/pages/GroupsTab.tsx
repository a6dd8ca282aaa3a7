import { Code, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconPlus, IconShieldLock } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { FormDialog } from "@/components/FormDialog";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { useGroupRules, useMapGroup, useUnmapGroup } from "@/features/teams/api/groups";
import { RoleBadge, RoleChoice } from "@/features/teams/components/Roles";
import { TabIntro } from "@/features/teams/components/TabIntro";
import { type Role, useOpenTeam } from "@/features/teams/team";
import { useListing } from "@/lib/listing";

export function GroupsTab() {
  const { t } = useTranslation();
  const team = useOpenTeam();
  const listing = useListing();
  const rules = useGroupRules(team.id, listing.query);
  const unmap = useUnmapGroup(team.id);
  return (
    <>
      <TabIntro text={t("groups.description")}>
        {team.can_manage && (
          <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <MapDialog onClose={close} />}>
            {t("groups.map")}
          </DialogButton>
        )}
      </TabIntro>
      <PagedList
        listing={listing}
        query={rules}
        empty={<Empty icon={IconShieldLock} title={t("groups.empty")} text={t("groups.emptyText")} />}
        columns={[
          { title: t("groups.group"), cell: ({ group }) => <Code>{group}</Code> },
          { title: t("common.role"), cell: ({ role }) => <RoleBadge role={role} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: ({ id, group }) => (
              <RowAction
                action={t("members.remove")}
                title={t("groups.removeQuestion", { name: group })}
                text={t("groups.removeText")}
                onConfirm={() => unmap.mutate(id)}
              />
            ),
          },
        ]}
      />
    </>
  );
}

function MapDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  const [group, setGroup] = useInputState("");
  const [role, setRole] = useState<Role>("member");
  const map = useMapGroup(useOpenTeam().id);
  return (
    <FormDialog
      title={t("groups.map")}
      submit={t("common.add")}
      request={map}
      incomplete={!group.trim()}
      onClose={onClose}
      onSubmit={() => map.mutate({ group, role }, { onSuccess: onClose })}
    >
      <TextInput
        data-autofocus
        label={t("groups.group")}
        description={t("groups.groupText")}
        value={group}
        onChange={setGroup}
      />
      <RoleChoice within="team" value={role} onChange={setRole} />
    </FormDialog>
  );
}
