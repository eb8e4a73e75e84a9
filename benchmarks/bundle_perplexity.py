"""What the privacy floor costs: held-out perplexity beside KenLM's unpruned Kneser-Ney trigram, all scored by KenLM.

python -m benchmarks.bundle_perplexity BING_LOG KENLM_BIN
"""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import voxfit
from benchmarks.bundle_recognition import split_logs
from benchmarks.spoken_queries import spoken
from voxfit_models.language.estimation import model_of_sentences
from voxfit_streams.words.arpa import write_arpa

NO_FLOOR = {"thresholds": [1], "min_cookies": 1, "allow_rare_words": True}
bing_log, kenlm = map(Path, sys.argv[1:])


def normalised(queries) -> list[list[str]]:
    said = {query: spoken(query) for query in set(queries)}
    return [said[query] for query in queries if said[query]]


def as_text(sentences: list[list[str]]) -> str:
    return "".join(" ".join(words) + "\n" for words in sentences)


def log_probabilities(model: Path, text: str) -> list[float | None]:
    """Of each word and each end of a query, or None for a word that the model lacks."""
    printed = subprocess.run([kenlm / "query", model], input=text, capture_output=True, text=True, check=True).stdout
    return [None if number == "0" else float(score) for number, score in re.findall(r"=(\d+) \d+ (\S+)\t", printed)]


for name, log, later in split_logs(bing_log):
    training, test = normalised(log["query"]), as_text(normalised(later))
    with tempfile.TemporaryDirectory() as temporary:
        folder, days = Path(temporary), f"{log['timestamp'].min()[:10]}..{log['timestamp'].max()[:10]}"
        models = {"lmplz": folder / "lmplz.arpa", "our smoothing alone": folder / "plain.arpa"}
        lmplz = [kenlm / "lmplz", "-o", "3", "-S", "500M", "--discount_fallback", "--arpa", models["lmplz"]]
        subprocess.run(lmplz, input=as_text(training), capture_output=True, text=True, check=True)
        write_arpa(models["our smoothing alone"], model_of_sentences(training))
        for label, rules in {"bundle": {}, "bundle with no floor": NO_FLOOR}.items():
            voxfit.build(log, out=folder / label, train=days, no_cookies="cookie" not in log, **rules)
            models[label] = folder / label / "lm.arpa"
        scores = {label: log_probabilities(model, test) for label, model in models.items()}
    shared = [None not in column for column in zip(*scores.values(), strict=True)]
    for label, logs in scores.items():
        perplexity = 10 ** -(
            math.fsum(score for score, counts in zip(logs, shared, strict=True) if counts) / sum(shared)
        )
        print(f"{name}, {label}: perplexity {perplexity:.2f} on the words that all know; {logs.count(None)} missing")
