from modelyard.client.cli.output import show, show_table


def test_a_table_too_wide_for_the_terminal_keeps_its_ids_and_headings_whole(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    headings = ["id", "name", "params.fit.steps_per_epoch", "metrics.validation_loss"]
    row = ["kqurjn7grvgx", "train_keel.py", "47", "0.00427945"]
    show_table(headings, [row])
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [headings, row]


def test_a_sentence_in_a_table_wraps_to_fit_the_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    reason = "It could not be built, since no version of pyarrow was found."
    show_table(["id", "reason"], [["kqurjn7grvgx", reason]])
    printed = capsys.readouterr().out
    assert printed.split() == ["id", "reason", "kqurjn7grvgx", *reason.split()]
    assert max(map(len, printed.splitlines())) <= 40


def test_a_value_of_several_lines_stays_in_its_column(capsys):
    show({"id": "a1", "reason": "No solution found.\nThere is no pyarrow."}, as_json=False)
    assert capsys.readouterr().out == "id      a1\nreason  No solution found.\n        There is no pyarrow.\n"
