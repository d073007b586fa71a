"""The public data sets: where their files are, what their codes mean, and how they are worded.

``data/README.md`` gives each set's licence and credit.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from dualicl.datasets import formats
from dualicl.datasets.formats import Rows

HUB = "https://huggingface.co"
_GITHUB = "https://raw.githubusercontent.com"
_NLTK = f"{_GITHUB}/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora"
_STS = f"{_GITHUB}/brmson/dataset-sts/e1d3375f5b3bc24f21aa4e46f96eb379e9fc1081/data"
_POEMS = (
    f"{_GITHUB}/google-research-datasets/poem-sentiment/"
    "612e9a1f86799126c68f0c5d9c3f1fc28f88068f/data"
)
_TREC = "https://cogcomp.seas.upenn.edu/Data/QA/QC"


class Copy(NamedTuple):
    """One published form of a set."""

    #: File name -> address: the training split, then the test split if there is one.
    files: Mapping[str, str]
    read: Callable[[bytes], Rows]
    #: The publisher's code -> the class's position in `labels`, or None for a class left out.
    codes: Mapping[str, int | None]


class Wording(NamedTuple):
    """A natural template: ``lead``, the texts in `pattern`, and ``cue`` before one of `words`."""

    cue: str
    words: tuple[str, ...] = ()
    lead: str = ""
    pattern: str = "{}"
    within: str = " "


class PublicSet(NamedTuple):
    labels: tuple[str, ...]
    natural: Wording
    #: The first is the one to fetch; the first that is in the folder is read.
    copies: tuple[Copy, ...]
    terms: str


def _in_order(*codes: str) -> dict[str, int | None]:
    return {code: position for position, code in enumerate(codes)}


def _hub(name: str, texts: str, classes: str, test: str | None = "validation") -> Copy:
    owner, repository, part = name.split("/")
    root = f"{HUB}/datasets/{owner}/{repository}/resolve/refs%2Fconvert%2Fparquet/{part}"
    files = {
        f"{split}.parquet": f"{root}/{split}/0000.parquet" for split in ("train", test) if split
    }
    names = classes.split(",")
    codes = _in_order(*names) | _in_order(*map(str, range(len(names))))
    return Copy(files, partial(formats.hub_parquet, texts=texts.split()), codes)


def _at(root: str, *names: str) -> dict[str, str]:
    return {name: f"{root}/{name}" for name in names}


def _zipped(name: str, first: str, second: str) -> Copy:
    members = {member: f"{name}/{member}" for member in (first, second)}
    read = partial(formats.file_per_class, members=members)
    return Copy(_at(_NLTK, f"{name}.zip"), read, _in_order(first, second))


def _question(*words: str) -> Wording:
    return Wording("The answer is: ", words, "", "{}\nThe question is: {} True or False?", "\n")


_POLARITY = ("negative", "positive")
_INFERENCE = ("entailment", "neutral", "contradiction")
SETS: dict[str, PublicSet] = {
    "mrpc": PublicSet(
        ("not_equivalent", "equivalent"),
        _question("False", "True"),
        (
            _hub("nyu-mll/glue/mrpc", "sentence1 sentence2", "not_equivalent,equivalent"),
            Copy(
                _at(f"{_STS}/para/msr", "msr-para-train.tsv", "msr-para-val.tsv"),
                partial(formats.tab_separated, texts=(3, 4), label=0),
                _in_order("0", "1"),
            ),
        ),
        "Microsoft Research's licence: non-commercial use only",
    ),
    "rte": PublicSet(
        ("entailment", "not_entailment"),
        _question("True", "False"),
        (_hub("nyu-mll/glue/rte", "sentence1 sentence2", "entailment,not_entailment"),),
        "no licence is stated",
    ),
    "hate": PublicSet(
        ("non-hate", "hate"),
        Wording("Sentiment: ", ("favor", "against"), "Tweet: ", within="\n"),
        (_hub("cardiffnlp/tweet_eval/hate", "text", "non-hate,hate"),),
        "CC BY-NC 4.0 and Twitter's terms; HatEval's authors require a request before use",
    ),
    "sick": PublicSet(
        _INFERENCE,
        _question("True", "Not sure", "False"),
        (
            Copy(
                _at(f"{_STS}/sts/sick2014", "SICK_train.txt", "SICK_trial.txt"),
                partial(formats.tab_separated, texts=(1, 2), label=4),
                _in_order(*map(str.upper, _INFERENCE)),
            ),
        ),
        "CC BY-NC-SA 3.0",
    ),
    "poem_sentiment": PublicSet(
        (*_POLARITY, "no_impact"),
        Wording("The sentiment is: ", within="\n"),
        (
            Copy(
                _at(_POEMS, "train.tsv", "dev.tsv"),
                partial(formats.tab_separated, texts=(1,), label=2, header=False),
                _in_order("-1", "1", "0") | {"2": None},
            ),
        ),
        "CC BY 4.0",
    ),
    "mr": PublicSet(
        _POLARITY,
        Wording("Sentiment: ", ("Negative", "Positive"), "Review: "),
        (_zipped("sentence_polarity", "rt-polarity.neg", "rt-polarity.pos"),),
        "CC BY 4.0",
    ),
    "subj": PublicSet(
        ("objective", "subjective"),
        Wording("Type: ", lead="Input: "),
        (_zipped("subjectivity", "plot.tok.gt9.5000", "quote.tok.gt9.5000"),),
        "CC BY 4.0",
    ),
    "sst2": PublicSet(
        _POLARITY,
        Wording("Label: ", ("Negative", "Positive"), "Sentence: "),
        (_hub("nyu-mll/glue/sst2", "sentence", "negative,positive"),),
        "no licence is stated",
    ),
    "sst5": PublicSet(
        ("terrible", "bad", "neutral", "good", "great"),
        Wording("Label: ", lead="Sentence: "),
        (
            _hub(
                "SetFit/sst5/default",
                "text",
                "very negative,negative,neutral,positive,very positive",
            ),
        ),
        "no licence is stated",
    ),
    "ag_news": PublicSet(
        ("World", "Sports", "Business", "Technology"),
        Wording("Type: ", lead="News: "),
        (_hub("fancyzhx/ag_news/default", "text", "World,Sports,Business,Sci/Tech", "test"),),
        "see its page; it is offered for non-commercial research",
    ),
    "cb": PublicSet(
        ("entailment", "contradiction", "neutral"),
        Wording(
            "Answer: ",
            ("True", "False", "Neither"),
            "",
            "{} Question: {}. True, False, or Neither?",
        ),
        (_hub("aps/super_glue/cb", "premise hypothesis", "entailment,contradiction,neutral"),),
        "see SuperGLUE's page",
    ),
    "qqp": PublicSet(
        ("not_duplicate", "duplicate"),
        Wording("Same question: ", ("No", "Yes"), pattern="{}\n{}", within="\n"),
        (_hub("nyu-mll/glue/qqp", "question1 question2", "not_duplicate,duplicate"),),
        "Quora's terms of service",
    ),
    "trec": PublicSet(
        ("abbreviation", "entity", "description", "human", "location", "number"),
        Wording("Type: ", lead="Question: "),
        (
            Copy(
                _at(_TREC, "train_5500.label", "TREC_10.label"),
                formats.question_classes,
                _in_order("ABBR", "ENTY", "DESC", "HUM", "LOC", "NUM"),
            ),
        ),
        "no licence is stated",
    ),
    "financial_phrasebank": PublicSet(
        ("negative", "neutral", "positive"),
        Wording("Sentiment: ", lead="Sentence: "),
        (
            Copy(
                _at(
                    f"{HUB}/datasets/takala/financial_phrasebank/resolve/main/data",
                    "FinancialPhraseBank-v1.0.zip",
                ),
                formats.phrase_bank,
                _in_order("negative", "neutral", "positive"),
            ),
        ),
        "CC BY-NC-SA 3.0",
    ),
    "ethos": PublicSet(
        ("no_hate_speech", "hate_speech"),
        Wording("Hate speech: ", ("No", "Yes"), "Comment: "),
        (_hub("iamollas/ethos/binary", "text", "no_hate_speech,hate_speech", None),),
        "AGPL-3.0",
    ),
}


class PublicLines(NamedTuple):
    """Unlabelled text: one member of a zip file in the folder of the set `folder`."""

    folder: str
    files: Mapping[str, str]
    member: str
    terms: str


LINES = {
    "english_words": PublicLines(
        "english_words", _at(_NLTK, "words.zip"), "words/en", "public domain"
    ),
    "film_plots": PublicLines(
        "subj", SETS["subj"].copies[0].files, "subjectivity/plot.tok.gt9.5000", "CC BY 4.0"
    ),
}
