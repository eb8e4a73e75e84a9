"""From the counts of a log to a bundle on disk."""

from typing import Any

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.trie import MARKS
from voxfit_models.progress import Progress
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.outputs import OutputFolder
from voxfit_streams.replay.phrases import LogPhrases
from voxfit_tools.bundle.changes import Earlier
from voxfit_tools.bundle.folder import write_bundle
from voxfit_tools.bundle.ingredients import Ingredients
from voxfit_tools.bundle.language import Mixer, Recipe
from voxfit_tools.bundle.lexicon import Admission, ChosenWords, choose_words
from voxfit_tools.bundle.page import page
from voxfit_tools.bundle.published import Published

DECODER_SETTINGS = {
    **{"lw": 10, "fwdflatlw": 12, "bestpathlw": 13},
    **{"beam": 1e-70, "pbeam": 1e-70, "lpbeam": 1e-60, "lponlybeam": 1e-50, "wbeam": 1e-50},
    **{"fwdflatbeam": 1e-90, "fwdflatwbeam": 1e-50},
}
"""A model of queries deserves more weight than PocketSphinx gives a general one, and the beams must widen with it.

They were chosen on spoken queries of held-out days. A model's own settings win.
"""
HOTWORD_PHRASES = 500
SHARE_INSIDE_A_LONGER_PHRASE = 0.8
"""A phrase that nearly always stands in one longer phrase, as "call of" does, is no hint by itself."""


def build_bundle(
    output: OutputFolder,
    published: Published,
    parts: Ingredients,
    rules: Rules,
    earlier: Earlier | None,
    order: int,
    most_words: int | None,
    progress: Progress,
) -> dict[str, Any]:
    """Returns bundle.json."""
    progress("Pronouncing", 0, None)
    log, phrases = published.log, published.phrases
    admission = Admission.of(rules, earlier)
    chosen = choose_words(phrases, parts, admission, most_words)
    if not chosen.dictionary:
        raise VoxfitError("No word is left for the lexicon. Check `base`, `base_lm` and `block`.")
    progress("Estimating", 0, None)
    mixer = Mixer(chosen, parts, order)
    recipe = mixer.best_recipe(log.phrases, log.held_out) if log and log.held_out else mixer.usual_recipe()
    weighted = log.phrases.up_to(max(log.phrases.queries), recipe.half_weight_days) if log else phrases
    model, counts = mixer.model(weighted, recipe.weights), chosen.counts_of(phrases)

    new_words = [word for word in dict.fromkeys([*chosen.log_counts, *chosen.dictionary]) if word not in parts.base]
    settings = {"window": str(published.window), "order": order, "threshold": rules.lowest_shown}
    settings |= {"min_cookies": rules.min_cookies, "normalizer": rules.normalizer, "most_words": most_words}
    document = {
        "words": len(chosen.dictionary),
        "new_words": len(new_words),
        "ngrams": sum(map(len, model.trie.keys)),
        "ngrams_by_order": [len(keys) for keys in model.trie.keys],
        "ngrams_from_log": [len(chosen.log_counts), *map(len, counts.trie.keys[1:])],
        "fewest_uses": admission.to_stay,
        "misspellings_merged": len(chosen.respellings),
        **_held_out_figures(recipe, log),
        "settings": settings | _mixing_settings(recipe, parts),
        "changes": earlier.changes_to(chosen.dictionary, rules, parts.lists.blocked) if earlier else None,
        "complete": not published.reasons,
        "reasons": list(published.reasons),
        "notes": [*published.notes, *_notes(chosen, rules)],
    }
    return write_bundle(
        output,
        parts.sources.model,
        dict(sorted(chosen.dictionary.items())),
        model,
        document,
        page=lambda whole: page(whole, chosen),
        decoder_settings={k: v for k, v in DECODER_SETTINGS.items() if k not in parts.model.feature_settings},
        hotwords=[*new_words, *_commonest_phrases(counts)],
    )


def _held_out_figures(recipe: Recipe, log: LogPhrases | None) -> dict[str, Any]:
    if not (recipe.trial and log and log.held_out):
        return {"oov_rate": None, "perplexity": None, "held_out": None}
    # Rounded, so that they say nothing of any one query.
    rates = {"oov_rate": round(recipe.trial.oov_rate, 4), "perplexity": float(f"{recipe.trial.perplexity:.3g}")}
    of_base = {
        "base_oov_rate": round(recipe.trial.base_oov_rate, 4),
        "base_perplexity": float(f"{recipe.trial.base_perplexity:.3g}"),
    }
    return {**rates, "held_out": {"days": str(log.held_out.days), "words": recipe.trial.words, **of_base}}


def _mixing_settings(recipe: Recipe, parts: Ingredients) -> dict[str, Any]:
    of_log, of_base, *of_texts = recipe.weights
    texts = [{"file": path.name, "weight": weight} for path, weight in zip(parts.sources.texts, of_texts, strict=True)]
    return {"half_weight_days": recipe.half_weight_days, "log_weight": of_log, "base_weight": of_base, "texts": texts}


def _notes(chosen: ChosenWords, rules: Rules) -> list[str]:
    notes = []
    if not chosen.log_counts:
        notes.append(
            f"No word of the log passed the floor of {rules.lowest_shown} uses, so the recogniser learnt little from "
            "it. Give more days, or public text with --text."
        )
    if chosen.unpronounceable:
        notes.append(
            f"Words left out because the dictionary never uses their letters: {len(chosen.unpronounceable):,}. "
            "Give them with --pronunciations, or use a --base for their language."
        )
    return notes


def _commonest_phrases(phrases: PhraseCounts) -> list[str]:
    trie, found, longer = phrases.trie, [], np.zeros(len(phrases.trie.keys[-1]))
    for level in reversed(range(1, trie.order)):
        rows = trie.rows(level)
        counts = phrases.counts[level] * (rows >= len(MARKS)).all(axis=1)
        whole = np.flatnonzero(SHARE_INSIDE_A_LONGER_PHRASE * counts > longer)
        for place in whole[np.argsort(-counts[whole], kind="stable")[:HOTWORD_PHRASES]]:
            found.append((-counts[place], " ".join(phrases.words[word] for word in rows[place])))
        longer = np.zeros(len(trie.keys[level - 1]))
        for shorter in (trie.histories(level), trie.suffixes[level]):
            np.maximum.at(longer, shorter, counts)
    return [phrase for _, phrase in sorted(found)[:HOTWORD_PHRASES]]
