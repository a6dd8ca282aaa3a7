import { Center, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Logo } from "@/components/Logo";
import { Preferences } from "@/components/Preferences";

interface Props {
  title: string;
  text: string;
  children?: ReactNode;
}

const GLOW =
  "radial-gradient(60% 50% at 50% 0, color-mix(in srgb, var(--mantine-color-brand-5) 16%, transparent), transparent)";

export function AuthCard({ title, text, children }: Props) {
  const { t } = useTranslation();
  useDocumentTitle(`${title} · Modelyard`);
  return (
    <Center component="main" mih="100vh" p="md" style={{ background: GLOW }}>
      <Group pos="absolute" top={16} right={16} gap={4}>
        <Preferences />
      </Group>
      <Stack w={400} gap="lg" align="center" mb={40}>
        <Logo size={36} />
        <Paper withBorder shadow="sm" radius="lg" p={28} w="100%">
          <Title order={1} fz={20}>
            {title}
          </Title>
          <Text c="dimmed" mt={6} mb="lg">
            {text}
          </Text>
          {children}
        </Paper>
        <Text size="xs" c="dimmed">
          {t("auth.tagline")}
        </Text>
      </Stack>
    </Center>
  );
}
