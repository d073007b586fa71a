"""Tiny invented data sets, in the files that the real ones come in."""

import io
import json
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dualicl.core.context import Context
from dualicl.core.loader import load

MOODS = ("dull", "fine", "plain")


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def hub_file(columns, names=None):
    about = {"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}}
    table = pa.table(columns, metadata={"huggingface": json.dumps(about)} if names else None)
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


def sentences(stem, count=400):
    return "".join(f"{stem} {n}\n" for n in range(count))


def files():
    """Path in the folder of data sets -> bytes. Each text names its class."""

    def poems(numbers):
        rows = (f"{n}\t{(*MOODS, 'mixed')[n % 4]} {n}\t{(-1, 1, 0, 2)[n % 4]}\n" for n in numbers)
        return "".join(rows).encode()

    def sick(numbers):
        classes = ("ENTAILMENT", "NEUTRAL", "CONTRADICTION")
        rows = (f"{n}\t{classes[n % 3].lower()}\tb {n}\t3.5\t{classes[n % 3]}\n" for n in numbers)
        return ("pair_ID\tsentence_A\tsentence_B\tscore\tjudgment\n" + "".join(rows)).encode()

    def mrpc(numbers):
        rows = (
            f'{n % 2}\t1\t2\t"{("not_equivalent", "equivalent")[n % 2]}\tb {n}\r\n' for n in numbers
        )
        return ("\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\r\n" + "".join(rows)).encode()

    polarity = {"rt-polarity.neg": sentences("dull"), "rt-polarity.pos": sentences("fine")}
    kinds = {"plot.tok.gt9.5000": sentences("plot"), "quote.tok.gt9.5000": sentences("quote")}
    return {
        "poem_sentiment/train.tsv": poems(range(800)),
        "poem_sentiment/dev.tsv": poems(range(800, 840)),
        "sick/SICK_train.txt": sick(range(200)),
        "sick/SICK_trial.txt": sick(range(200, 240)),
        "mrpc/msr-para-train.tsv": mrpc(range(200)),
        "mrpc/msr-para-val.tsv": mrpc(range(200, 240)),
        "mr/sentence_polarity.zip": zipped(
            {f"sentence_polarity/{k}": v for k, v in polarity.items()}
        ),
        "subj/subjectivity.zip": zipped({f"subjectivity/{k}": v for k, v in kinds.items()}),
        "english_words/words.zip": zipped({"words/en": "ant\nbee\ncat\ndog\neel\n"}),
    }


def write_datasets(folder=Path("datasets"), content=None):
    for name, raw in (content or files()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(raw)


def world(given):
    return load("worlds", given, Context(folder=Path.cwd()))


def episodes(given, **prompts):
    context = Context(folder=Path.cwd(), world=world(given))
    return list(load("prompts", {"kind": "demonstrations", **prompts}, context).episodes(0))
