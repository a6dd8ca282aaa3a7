import { Menu, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconCheck, IconLanguage, IconMoon, IconSun } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { chooseLanguage, LANGUAGES } from "@/i18n/setup";

import { IconButton } from "./IconButton";

/** The language and theme switches. */
export function Preferences() {
  const { t, i18n } = useTranslation();
  const { setColorScheme } = useMantineColorScheme();
  const dark = useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark";
  return (
    <>
      <Menu width={150}>
        <Menu.Target>
          <IconButton icon={IconLanguage} label={t("shell.language")} />
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(LANGUAGES).map(([code, name]) => (
            <Menu.Item
              key={code}
              lang={code}
              rightSection={code === i18n.language && <IconCheck size={14} />}
              onClick={() => chooseLanguage(code)}
            >
              {name}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      <IconButton
        icon={dark ? IconSun : IconMoon}
        label={t(dark ? "shell.light" : "shell.dark")}
        onClick={() => setColorScheme(dark ? "light" : "dark")}
      />
    </>
  );
}
