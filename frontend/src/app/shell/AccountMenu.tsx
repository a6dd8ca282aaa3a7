import { Avatar, Menu, Text, UnstyledButton } from "@mantine/core";
import { IconGitBranch, IconKey, IconLock, IconLogout, IconUser } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { useLogOut } from "@/features/auth/api/login";
import { useSession } from "@/features/auth/api/session";
import { paths } from "@/lib/paths";

import classes from "./shell.module.css";

export function AccountMenu({ compact }: { compact: boolean }) {
  const { t } = useTranslation();
  const session = useSession().data;
  const name = session?.user?.username ?? "";
  const logOut = useLogOut();
  return (
    <Menu position="top-start" width={196} shadow="md">
      <Menu.Target>
        <UnstyledButton
          className={classes.link}
          aria-label={t("shell.account", { name })}
          px={6}
          flex="1 1 auto"
          miw={0}
        >
          <Avatar name={name} color="initials" size={26} />
          {!compact && (
            <Text inherit truncate>
              {name}
            </Text>
          )}
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>Modelyard {session?.version}</Menu.Label>
        <Menu.Item component={Link} to={paths.profile} leftSection={<IconUser size={16} />}>
          {t("account.title")}
        </Menu.Item>
        <Menu.Item component={Link} to={paths.tokens} leftSection={<IconKey size={16} />}>
          {t("nav.tokens")}
        </Menu.Item>
        <Menu.Item component={Link} to={paths.git} leftSection={<IconGitBranch size={16} />}>
          {t("git.title")}
        </Menu.Item>
        <Menu.Item component={Link} to={paths.password} leftSection={<IconLock size={16} />}>
          {t("nav.password")}
        </Menu.Item>
        <Menu.Divider />
        <Menu.Item leftSection={<IconLogout size={16} />} onClick={() => logOut.mutate()}>
          {t("auth.logOut")}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
