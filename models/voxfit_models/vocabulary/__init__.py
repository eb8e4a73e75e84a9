"""The vocabulary study: normalise, count, threshold, score.

events → tokens → lexicon (which calls normalise) → counting, then scoring and curve. Replay keeps one lexicon for a
whole log; a stream worker maps each `block` to `partials` that merge and serialise.
"""
