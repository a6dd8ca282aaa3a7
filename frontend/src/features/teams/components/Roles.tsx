import { Badge, Radio, Select, Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { type Role, ROLES } from "@/features/teams/team";

interface Props {
  value: Role;
  onChange: (role: Role) => void;
}

export function RoleBadge({ role }: { role: Role }) {
  const { t } = useTranslation();
  return <Badge color={role === "admin" ? undefined : "gray"}>{t(`roles.${role}`)}</Badge>;
}

/** For a form, with what each role may do. */
export function RoleChoice({ within, value, onChange }: Props & { within: "team" | "project" }) {
  const { t } = useTranslation();
  return (
    <Radio.Group label={t("common.role")} value={value} onChange={(role) => onChange(role)}>
      <Stack gap="xs" mt={6}>
        {ROLES.map((role) => (
          <Radio key={role} value={role} label={t(`roles.${role}`)} description={t(`roles.${within}.${role}`)} />
        ))}
      </Stack>
    </Radio.Group>
  );
}

/** For a table's row. */
export function RoleSelect({ name, value, onChange }: Props & { name: string }) {
  const { t } = useTranslation();
  return (
    <Select
      size="xs"
      w={120}
      allowDeselect={false}
      aria-label={t("roles.of", { name })}
      data={ROLES.map((role) => ({ value: role, label: t(`roles.${role}`) }))}
      value={value}
      onChange={(role) => role && role !== value && onChange(role)}
    />
  );
}
