import { Code, Group, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { shapeOf } from "@/features/endpoints/tensors";

import { Prediction } from "./Prediction";
import { SaveButton } from "./SaveButton";

const LONGEST = 600;

interface Props {
  classes: string[] | null | undefined;
  outputs: Record<string, unknown>;
  /** The form has changed since this answer. */
  stale?: boolean;
}

/** A model's outputs as whole tensors. With class names, one row's probabilities are drawn too. */
export function Outputs({ classes, outputs, stale = false }: Props) {
  const { t } = useTranslation();
  const [labels, chances] = [outputs.prediction as string[], outputs.probabilities as number[][]];
  const answer =
    classes && labels.length === 1
      ? {
          prediction: labels[0] ?? "",
          probabilities: Object.fromEntries(classes.map((name, place) => [name, chances[0]?.[place] ?? 0])),
        }
      : undefined;
  const shown = Object.entries(outputs).filter(([name]) => !answer || !Object.hasOwn(answer, name));
  return (
    <Stack gap="xs">
      {answer && <Prediction target="" answer={answer} stale={stale} />}
      <Stack role="group" aria-label={t("calls.outputs")} gap="xs" opacity={stale ? 0.5 : 1}>
        {shown.map(([name, values]) => {
          const text = JSON.stringify(values);
          return (
            <div key={name}>
              <Text size="xs" fw={560} mb={2} style={{ overflowWrap: "anywhere" }}>
                {name}{" "}
                {Array.isArray(values) && (
                  <Text span inherit c="dimmed" fw={400}>
                    [{shapeOf(values)?.join(", ")}]
                  </Text>
                )}
              </Text>
              <Code block fz={11.5} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
                {text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text}
              </Code>
            </div>
          );
        })}
      </Stack>
      <Group>
        <SaveButton label={t("calls.save")} filename="outputs.json" json={() => JSON.stringify(outputs)} />
      </Group>
    </Stack>
  );
}
