import { useLocalStorage } from "@mantine/hooks";

import { type Choice, USUAL } from "@/features/workloads/choice";

const FOR_A_RUN: Choice = { ...USUAL, preemptible: true };

/** The hardware that this browser last ran a pipeline on. */
export function useRunHardware(pipelineId: string): [Choice, (choice: Choice) => void] {
  const [kept, keep] = useLocalStorage({ key: `hardware ${pipelineId}`, defaultValue: FOR_A_RUN });
  return [{ ...FOR_A_RUN, ...kept }, keep];
}
