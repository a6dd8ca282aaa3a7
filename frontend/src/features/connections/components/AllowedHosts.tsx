import { Button, Group, Pill, Stack, Text, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useTranslation } from "react-i18next";

import { confirm } from "@/components/confirm";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { useUser } from "@/features/auth/api/session";
import { useAllowHost, useDisallowHost, useHosts } from "@/features/connections/api/hosts";

export function AllowedHosts() {
  const { t } = useTranslation();
  const admin = useUser()?.is_admin;
  const hosts = useHosts();
  const allow = useAllowHost();
  const disallow = useDisallowHost();
  const [pattern, setPattern] = useInputState("");

  function remove(id: string, name: string) {
    const question = { title: t("hosts.removeQuestion", { name }), text: t("hosts.removeText") };
    confirm({ ...question, action: t("hosts.remove"), onConfirm: () => disallow.mutate(id) });
  }

  return (
    <Section title={t("hosts.title")} description={t(admin ? "hosts.forAdmins" : "hosts.forUsers")}>
      <Stack gap="sm">
        <Loaded query={hosts}>
          {(items) => (
            <Group gap="xs">
              {items.length === 0 && <Text c="dimmed">{t("hosts.none")}</Text>}
              {items.map(({ id, pattern: name }) => (
                <Pill
                  key={id ?? name}
                  ff="monospace"
                  withRemoveButton={Boolean(admin && id)}
                  removeButtonProps={{
                    "aria-label": t("hosts.removeOne", { name }),
                    "aria-hidden": false,
                    tabIndex: 0,
                  }}
                  onRemove={() => id && remove(id, name)}
                >
                  {name}
                </Pill>
              ))}
            </Group>
          )}
        </Loaded>
        {admin && (
          <form
            onSubmit={(event) => {
              event.preventDefault();
              allow.mutate(pattern, { onSuccess: () => setPattern("") });
            }}
          >
            <Group gap="xs" align="flex-start">
              <TextInput
                w={400}
                aria-label={t("hosts.field")}
                placeholder="db.example.com:5432, *.example.com, 10.1.0.0/16"
                error={allow.error?.message}
                value={pattern}
                onChange={setPattern}
              />
              <Button type="submit" variant="default" loading={allow.isPending} disabled={!pattern.trim()}>
                {t("hosts.allow")}
              </Button>
            </Group>
          </form>
        )}
      </Stack>
    </Section>
  );
}
