/** For a field that holds a path, a name or a command. */
export const AS_CODE = {
  spellCheck: false,
  autoComplete: "off",
  styles: { input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 13 } },
};
