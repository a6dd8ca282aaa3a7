"""What in a profile can spoil a model. Columns with the same fault share one finding."""

from modelyard.tables.profiling.model import Finding, Profile
from modelyard.tables.wording import count, quote, quote_all

_NEARLY_THE_SAME = 0.98
_MAX_PAIRS = 5


def findings(profile: Profile) -> list[Finding]:
    rows, found = profile.rows, []
    groups: dict[str, list[str]] = {"empty": [], "constant": [], "id_like": [], "mostly_missing": []}
    for column in profile.columns:
        present = rows - column.missing
        all_differ = column.distinct == present >= 100 and column.type in ("integer", "category")
        if not present:
            groups["empty"].append(column.name)
        elif column.distinct == 1 and not column.missing and rows > 1:
            groups["constant"].append(column.name)
        elif column.type == "id" or all_differ:
            groups["id_like"].append(column.name)
        elif column.missing * 2 > rows:
            groups["mostly_missing"].append(column.name)
    messages = {
        "empty": "No values in {}.",
        "constant": "Every row has the same value in {}, so a model can learn nothing there.",
        "id_like": "The values of {} look like ids. A model can memorise them but not learn from them.",
        "mostly_missing": "More than half of the values are missing in {}.",
    }
    for kind, names in groups.items():
        if names:
            message = messages[kind].format(quote_all(names))
            found.append(Finding.model_validate({"kind": kind, "columns": names, "message": message}))
    if repeats := profile.duplicate_rows:
        message = (
            f"{'About ' * profile.duplicates_approximate}{count(repeats, 'row')} repeat{'s' * (repeats == 1)} an "
            "earlier one. A row in both the training and the test set makes a score look better than it is."
        )
        found.append(Finding(kind="duplicates", columns=[], message=message))
    for pair in profile.correlations.strongest[:_MAX_PAIRS]:
        if abs(pair.value) >= _NEARLY_THE_SAME and rows >= 20:
            message = (
                f"{quote(pair.first)} and {quote(pair.second)} say nearly the same (correlation {pair.value:.2f}). "
                "If one is the target, the other gives it away."
            )
            found.append(Finding(kind="correlated", columns=[pair.first, pair.second], message=message))
    return found
