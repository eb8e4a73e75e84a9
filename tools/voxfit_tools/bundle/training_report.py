"""The figures of `speech train`, in the units of someone who ships a recogniser."""

from collections.abc import Mapping
from typing import Any

from voxfit_tools.pages.charts import Axis, Series, line_chart
from voxfit_tools.pages.figures import counted, interval, number, percent, size
from voxfit_tools.pages.page import render
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpora.speakers import ENOUGH_SPEAKERS
from voxfit_tools.recognition.scoring.bootstrap import Estimate, estimates
from voxfit_tools.recognition.scoring.by_speaker import rates_by_speaker
from voxfit_tools.recognition.train.trials import Trial, Trials

GUESSES_SHOWN = 100
UNFILLED_SHARE = 0.75
"""Of the limit. A model falls this far short of it only for want of frames."""


def held_out_figures(trials: Trials, new_voices: bool) -> dict[str, Any]:
    chosen, utterances = trials.chosen, trials.utterances
    speakers = [utterance.speaker for utterance in utterances]
    rate = estimates(chosen.errors.utterance_words, chosen.errors.utterance_errors[None], speakers)[0]
    by_speaker = rates_by_speaker(
        speakers,
        chosen.errors.utterance_words,
        wer=chosen.errors.utterance_errors,
        streaming_wer=trials.streaming.errors.utterance_errors,
    )
    return {
        "speakers": len(set(speakers)),
        "new_voices": new_voices,
        "words": chosen.errors.words,
        "wer": rate.wer,
        "wer_interval": rate.interval,
        "streaming_wer": trials.streaming.errors.wer,
        "real_time_factor": chosen.decoding.cpu_seconds / sum(map(seconds, utterances)),
        "memory_bytes": chosen.decoding.memory_bytes or None,
        "sizes": [_size(trial, trials.rates[at], at == trials.best) for at, trial in enumerate(trials.sizes)],
        "by_speaker": by_speaker if new_voices else [],
    }


def _size(trial: Trial, rate: Estimate, chosen: bool) -> dict[str, Any]:
    sizes = {"bytes": trial.bytes, "senones": len(trial.model.frames), "gaussians": trial.model.mixtures.gaussians}
    return sizes | {
        "wer": rate.wer,
        "wer_interval": rate.interval,
        "differs_from_largest": rate.differs,
        "chosen": chosen,
    }


def verdict(document: Mapping[str, Any]) -> list[str]:
    """What the model is, how good it is, and how sure that is."""
    held = document["held_out"]
    judges = counted(held["speakers"], "held-out speaker") if held["new_voices"] else "held-out utterances"
    memory = f" and {size(held['memory_bytes'])} of memory" if held["memory_bytes"] else ""
    rate = document["settings"]["sample_rate"]
    sentences = [
        f"The model takes {size(document['sizes_in_bytes']['model'])}, for audio at {rate:,} Hz.",
        f"On {judges} its word error rate is {percent(held['wer'])} ({interval(held['wer_interval'])}), "
        f"and {percent(held['streaming_wer'])} when streaming from a cold start.",
        f"On this machine, decoding takes {percent(held['real_time_factor'], 1)} of one core{memory}.",
    ]
    if held["sizes"][0]["bytes"] < UNFILLED_SHARE * (allowed := document["settings"]["max_bytes"]):
        sentences.append(f"There is too little speech to fill the {size(allowed)} that you allow.")
    if document["training"]["includes_held_out"]:
        sentences.append(
            "These figures are of a trial model. The final one was trained longer and on the held-out speech too, "
            "so it should do somewhat better."
        )
    if alike := [size(row["bytes"]) for row in held["sizes"][1:] if not row["differs_from_largest"]]:
        sentences.append(
            f"The {held['words']:,} held-out words cannot tell the largest model from one of {' or '.join(alike)}."
        )
    if not held["new_voices"]:
        sentences.append("No speaker could be held out, so new voices may fare worse. Name the speakers, or add some.")
    elif held["speakers"] < ENOUGH_SPEAKERS:
        sentences.append("So few speakers cannot tell how other voices fare. Add speakers to be sure.")
    return sentences


def training_page(document: dict[str, Any]) -> str:
    held = document["held_out"]
    rows = held["sizes"][::-1]
    curve = Series(
        "",
        [row["bytes"] / 1e3 for row in rows],
        [row["wer"] for row in rows],
        [row["wer_interval"] for row in rows],
    )
    return render(
        "training.html",
        document=document,
        verdict=verdict(document) + document["warnings"],
        sizes=[
            [
                size(row["bytes"]),
                percent(row["wer"]),
                interval(row["wer_interval"]),
                number(row["senones"]),
                number(row["gaussians"]),
            ]
            for row in rows
        ],
        chosen=next(size(row["bytes"]) for row in rows if row["chosen"]),
        chart=line_chart([curve], Axis("Model size in kB", zero=True), Axis("WER", percent=True)),
        speakers=[
            [row["speaker"], number(row["words"]), percent(row["wer"]), percent(row["streaming_wer"])]
            for row in held["by_speaker"]
        ],
        guesses=[[word, " / ".join(sounds)] for word, sounds in document["guessed_words"].items()][:GUESSES_SHOWN],
    )
