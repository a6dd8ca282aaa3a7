import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from modelyard.bundle.terms import normalised, words
from modelyard_training.components.features import text
from tests.training.components.features.making import dense, made, rows, served
from tests.training.graph.harness import step_in

RANDOM = np.random.default_rng(0)
WORDS = ["Free", "free", "prize!", "call", "me", "at", "home", "£5", "don't", "naïve", "tomorrow", "ok,", "win"]
TEXTS = [" ".join(RANDOM.choice(WORDS, RANDOM.integers(0, 9))) for _ in range(90)]
NEW = ["win a FREE prize! prize!", "", "zzz", "call me at home tomorrow"]
PEERS = {
    "words": {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (1, 2)},
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 4)},
}


def texts(values):
    return rows({"t": values}, t="text")


@pytest.mark.parametrize("terms", ["words", "characters", "both"])
def test_tfidf_agrees_with_scikit_learn(terms):
    result = made("tfidf", texts(TEXTS), column="t", terms=terms)
    peers = [TfidfVectorizer(sublinear_tf=True, min_df=2, **PEERS[u]).fit(TEXTS) for u in PEERS if terms in (u, "both")]
    for given, ours in ((TEXTS, result.values("t")), (NEW, served(result, {"t": NEW})["t"])):
        expected = np.hstack([peer.transform(given).toarray() for peer in peers])
        np.testing.assert_allclose(dense(result, "t", ours), expected, atol=1e-6)


def test_chinese_needs_no_dictionary():
    reviews = ["这部电影很好看", "这部电影不好看", "服务很好", "服务不好"]
    result = made("tfidf", texts(reviews), column="t", terms="words")
    expected = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(reviews)
    np.testing.assert_allclose(dense(result, "t"), expected.toarray(), atol=1e-6)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("我用iPhone１５拍的！", "我 用 iphone15 拍 的 !"),
        ("ｶﾞｽが高い", "ガ ス が 高 い"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("안녕 세계", "안녕 세계"),
        ("Straße👍ok", "strasse 👍 ok"),
    ],
)
def test_words_in_other_scripts(sentence, expected):
    assert words(normalised(sentence)) == expected.split()


def test_the_commonest_terms_are_kept():
    result = made("tfidf", texts(["a b c", "a b", "a c", "a b d"]), column="t", terms="words", max_terms=2)
    assert result.steps[0].transform.vocabularies[0].terms == ["a", "a b"]


def test_a_large_corpus_is_sampled_for_its_vocabulary_and_encoded_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_MAX_CHARACTERS", 5000)
    step = step_in(tmp_path)
    result = made("tfidf", texts(TEXTS * 50), step, column="t", terms="words")
    assert "from a sample" in step.context.text
    np.testing.assert_array_equal(dense(result, "t")[-90:], dense(result, "t")[:90])


def test_tokens_are_numbered_by_frequency_then_cut_and_padded():
    result = made(
        "tokens", texts(["the cat", "The dog saw the cat", "the end", None]), column="t", length=3, min_rows=1
    )
    # "the" is in three rows; cat, dog, end and saw are each in the first three words of one.
    assert result.values("t").to_list() == [[2, 3, 0], [2, 4, 6], [2, 5, 0], [0, 0, 0]]
    assert served(result, {"t": ["THE bird"]})["t"].to_list() == [[2, 1, 0]]
    assert result.blocks["t"].vocabulary == 7


@pytest.mark.parametrize("component", ["tfidf", "tokens"])
def test_a_text_with_nothing_to_learn_warns(tmp_path, component):
    step = step_in(tmp_path)
    made(component, texts(["x", None]), step, column="t")
    assert 'No term occurs in 2 rows of "t"' in step.results.warnings[0].message
