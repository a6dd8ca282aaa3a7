import { useTranslation } from "react-i18next";

export const KINDS = [
  "batch",
  "checkout",
  "environment",
  "import",
  "job",
  "model-import",
  "notebook",
  "replica",
  "run",
] as const;

/** A kind that has no text yet is shown as the server names it. */
export function useKindName(): (kind: string) => string {
  const { t } = useTranslation();
  return (kind) => {
    const known = KINDS.find((each) => each === kind);
    return known ? t(`jobs.kinds.${known}`) : kind;
  };
}
