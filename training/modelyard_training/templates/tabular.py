"""Templates with no network to design."""

from modelyard.bundle import Task
from modelyard.tables.wording import quote
from modelyard_training.graph.builder import Builder, Port
from modelyard_training.templates.declare import Order, TemplateError, template

_AUTO_SECONDS = 60
_AUTO_TEST_ROWS = 2000
# Each gets a node, and thousands of features.
_MOST_TEXTS = 3
_KEY_TYPES = ("integer", "category", "text")


@template("Automatic", budget=True)
def auto(p: Builder, order: Order) -> None:
    """Tries, tunes and blends linear, tree and network models, then leaves the best as a pipeline."""
    # The search validates on its own folds, so few rows are kept from it, to score its choice without bias.
    fraction = min(max(round(_AUTO_TEST_ROWS / max(order.dataset.rows, 1), 2), 0.01), 0.1)
    train, test = p.split(p.dataset(dataset=order.dataset.id), test_fraction=fraction, **order.stratification())
    model = p.auto(train, target=order.target, budget_seconds=order.budget_seconds or _AUTO_SECONDS)
    p.register(model, p.evaluate(model, test), name=order.model_name)


@template("Classification")
def classification(p: Builder, order: Order) -> None:
    """Predicts a class. Compares boosted trees with logistic regression, and shows which columns matter."""
    train, test = p.split(p.dataset(dataset=order.dataset.id), method="stratified", column=order.target)
    _trees_against_linear(p, order, "classification", train, test)


@template("Regression")
def regression(p: Builder, order: Order) -> None:
    """Predicts a number. Compares boosted trees with linear regression, and shows which columns matter."""
    train, test = p.split(p.dataset(dataset=order.dataset.id))
    _trees_against_linear(p, order, "regression", train, test)


def _trees_against_linear(p: Builder, order: Order, task: Task, train: Port, test: Port) -> None:
    if moments := order.columns("date", "datetime"):
        train = p.date_parts(train, columns=moments)
    for column in order.columns("text")[:_MOST_TEXTS]:
        train = p.tfidf(train, column=column)
    features = p.prepare(train, target=order.target, task=task)
    trees = p.evaluate(p.boosted_trees(features), test, id="evaluate_trees")
    if task == "regression":
        features = p.prepare(train, target=order.target, task=task, squash=False)
    linear = p.evaluate(p.linear(features), test, id="evaluate_linear")
    best, report = p.compare(trees, linear)
    p.register(best, report, name=order.model_name)
    p.importance(best, test)


@template("Clustering", target="none")
def clustering(p: Builder, order: Order) -> None:
    """Groups similar rows by k-means, and describes each group."""
    train, test = p.split(p.dataset(dataset=order.dataset.id))
    model = p.kmeans(train, exclude=[order.target] if order.target else [])
    p.register(model, p.evaluate(model, test), name=order.model_name)


@template("Text classification")
def text(p: Builder, order: Order) -> None:
    """Predicts a class from free text in any language, by TF-IDF and logistic regression."""
    # In a small table, messages that recur or are short look like categories or ids.
    distinct = {column.name: column.distinct for column in order.dataset.columns}
    others = order.columns("category") or order.columns("id")
    columns = order.columns("text")[:_MOST_TEXTS] or sorted(others, key=lambda name: -distinct[name])[:1]
    if not columns:
        raise TemplateError(f"{quote(order.dataset.name)} has no column of text besides the target.")
    train, test = p.split(p.dataset(dataset=order.dataset.id), method="stratified", column=order.target)
    for column in columns:
        train = p.tfidf(train, column=column)
    model = p.linear(p.prepare(train, target=order.target, task="classification"))
    p.register(model, p.evaluate(model, test), name=order.model_name)


@template("Batch scoring", data="any", target="none", trains=False)
def scoring(p: Builder, order: Order) -> None:
    """Scores a dataset with a registered model, keeping its ids and giving each row's main reasons."""
    # Row numbers, and the ids of a small batch, are not typed as ids. With none at all, every column is kept.
    unique = [c for c in order.dataset.columns if c.distinct == order.dataset.rows and c.type in _KEY_TYPES]
    ids = [column.name for column in order.dataset.columns if column.type == "id" or column in unique]
    scores = p.predict(p.load_model(model=order.model_name), p.dataset(dataset=order.dataset.id), keep=ids, reasons=3)
    p.write_dataset(scores, name=f"{order.model_name}-scores")
