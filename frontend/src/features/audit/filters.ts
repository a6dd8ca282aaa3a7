/** The start of a calendar day in this time zone, or of one after it. Anything but a date gives nothing. */
export function startOf(day: string | undefined, later = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  if (!/^\d{4}-\d\d-\d\d$/.test(day ?? "") || Number.isNaN(date.getTime())) return undefined;
  date.setDate(date.getDate() + later);
  return date.toISOString();
}

/** Each noun with its actions, after the noun alone where it stands for several. */
export function actionChoices(actions: string[]): string[] {
  const nounOf = (action: string) => action.split(".")[0] ?? action;
  return [...new Set(actions.map(nounOf))].flatMap((noun) => {
    const own = actions.filter((action) => nounOf(action) === noun && action !== noun);
    return own.length === 1 && !actions.includes(noun) ? own : [noun, ...own];
  });
}
