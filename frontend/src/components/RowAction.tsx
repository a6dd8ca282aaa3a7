import { Button } from "@mantine/core";

import { confirm, type Question } from "./confirm";

/** A row's destructive action, which asks first. */
export function RowAction(question: Question) {
  return (
    <Button variant="subtle" color="red" size="compact-xs" onClick={() => confirm(question)}>
      {question.action}
    </Button>
  );
}
