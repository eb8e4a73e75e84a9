"""Kaldi's usual three stages on a corpus: monophones, triphones, and triphones with LDA and MLLT.

    python -m benchmarks.peers.train_kaldi path/to/corpus [--every 4] [--shrink 5]

Needs Kaldi's binaries on PATH, and a corpus with a dictionary and an ARPA model. The sizes and schedules are the
defaults of Kaldi's recipes for a few hours of speech. Every language weight is scored on the test part, so the best
of them flatters Kaldi a little.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

import soundfile

from benchmarks.measure import WORK, cpu_seconds
from benchmarks.peers.kaldi_language import write_language
from voxfit_tools.recognition.corpora.audio import read_samples
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx.language_model import sayable_words
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.word_errors import word_errors

RATE = 16000
SCALES = "--transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1"
SPLICE = "splice-feats --left-context=3 --right-context=3"
WITHOUT_SILENCE = "ali-to-post ark:ali ark:- | weight-silence-post 0 1 mdl ark:- ark:-"


def sh(script: str) -> str:
    with Path("log").open("a") as log:
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=log, text=True).stdout


def write_part(name: str, utterances: list, words: dict[str, int]) -> None:
    """Cepstra less the speaker's mean, as the recipes have them."""
    for each in utterances:
        soundfile.write(f"wav/{each.id}.wav", read_samples(each, RATE), RATE)
    speakers = {
        each.speaker: [other.id for other in utterances if other.speaker == each.speaker] for each in utterances
    }
    Path(f"{name}.scp").write_text("".join(f"{each.id} wav/{each.id}.wav\n" for each in utterances))
    Path(f"{name}.text").write_text(
        "".join(f"{each.id} {' '.join(str(words[word]) for word in each.words)}\n" for each in utterances)
    )
    Path("utt2spk").write_text("".join(f"{each.id} {each.speaker}\n" for each in utterances))
    Path("spk2utt").write_text("".join(f"{speaker} {' '.join(ids)}\n" for speaker, ids in speakers.items()))
    sh(f"""compute-mfcc-feats --use-energy=false scp:{name}.scp ark:mfcc
        compute-cmvn-stats --spk2utt=ark:spk2utt ark:mfcc ark:means
        apply-cmvn --utt2spk=ark:utt2spk ark:means ark:mfcc ark:{name}.cepstra""")


def align() -> None:
    sh(f"gmm-align-compiled {SCALES} --beam=10 --retry-beam=40 mdl ark:graphs ark:feats ark:ali")


def compile_graphs(text: str = "train.text") -> None:
    sh(f"compile-train-graphs tree mdl L.fst ark,t:{text} ark:graphs")


def iterate(rounds: int, first: int, last: int, realign: set[int], mllt: frozenset[int] = frozenset()) -> None:
    """Viterbi training, while the Gaussians grow from `first` to `last` until ten rounds from the end."""
    for number in range(1, rounds):
        if number in realign:
            align()
        if number in mllt:
            sh(f"""{WITHOUT_SILENCE} | gmm-acc-mllt --rand-prune=4 mdl ark:feats ark:- acc
                est-mllt step acc; gmm-transform-means step mdl mdl; compose-transforms step transform transform
                {SPLICE} ark:train.cepstra ark:- | transform-feats transform ark:- ark:feats""")
        gaussians = first + (last - first) * min(number, rounds - 10) // (rounds - 10)
        sh(f"gmm-acc-stats-ali mdl ark:feats ark:ali acc; gmm-est --mix-up={gaussians} --power=0.25 mdl acc mdl")


def tie(leaves: int) -> None:
    sh(f"""acc-tree-stats --ci-phones=1 mdl ark:feats ark:ali acc
        cluster-phones acc sets questions; cat positions >> questions; compile-questions topo questions compiled
        build-tree --max-leaves={leaves} acc roots compiled topo tree
        gmm-init-model tree acc topo new; convert-ali mdl new tree ark:ali ark:ali2; mv new mdl; mv ali2 ali""")
    compile_graphs()


def train(shrink: int) -> None:
    sh("""awk 'NR % 3 == 1' train.text > some.text; add-deltas ark:train.cepstra ark:all
        subset-feats --include=some.text ark:all ark:feats
        gmm-init-mono --shared-phones=sets --train-feats=ark:feats topo 39 mdl tree""")
    compile_graphs("some.text")
    sh("""align-equal-compiled ark:graphs ark:feats ark:ali; gmm-acc-stats-ali mdl ark:feats ark:ali acc
        gmm-est --min-gaussian-occupancy=3 mdl acc mdl""")
    iterate(40, 125, 1000, {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38})
    sh("mv all feats")
    compile_graphs()
    align()
    tie(2000 // shrink)
    iterate(35, 2000 // shrink, 10_000 // shrink, {10, 20, 30})
    align()
    sh(f"""{SPLICE} ark:train.cepstra ark:spliced
        {WITHOUT_SILENCE} | acc-lda --rand-prune=4 mdl ark:spliced ark,o:- acc; est-lda --dim=40 transform acc
        transform-feats transform ark:spliced ark:feats""")
    tie(2500 // shrink)
    iterate(35, 2500 // shrink, 15_000 // shrink, {10, 20, 30}, frozenset({2, 4, 6, 12}))


def make_graph() -> None:
    sh("""fsttablecompose L_disambig.fst G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded |
            fstpushspecial > LG.fst
        fstcomposecontext --read-disambig-syms=disambig --write-disambig-syms=disambig.context ilabels LG.fst |
            fstarcsort > CLG.fst
        make-h-transducer --disambig-syms-out=disambig.hmm ilabels tree mdl > H.fst
        fsttablecompose H.fst CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols disambig.hmm |
            fstrmepslocal | fstminimizeencoded | add-self-loops --self-loop-scale=0.1 --reorder=true mdl > HCLG.fst""")


def decode(said: dict[str, tuple[str, ...]], words: dict[str, int]) -> None:
    start, spelling = cpu_seconds(), {str(number): word for word, number in words.items()}
    sh(f"""{SPLICE} ark:test.cepstra ark:- | transform-feats transform ark:- ark:- | gmm-latgen-faster --beam=13 \
        --max-active=7000 --lattice-beam=6 --acoustic-scale=0.083333 --allow-partial mdl HCLG.fst ark:- ark:lattices""")
    print(f"Decoded in {cpu_seconds() - start:.0f} CPU-s. WER by language weight:")
    for weight in range(9, 22, 2):
        lines = sh(f"lattice-best-path --lm-scale={weight} ark:lattices ark,t:-").splitlines()
        heard = {name: [spelling[number] for number in numbers] for name, *numbers in map(str.split, lines)}
        print(f"    {weight}: {word_errors(said, heard).wer:.2%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="decode every so many of the test utterances")
    parser.add_argument("--shrink", type=int, default=1, help="divide the senones and the Gaussians by this")
    arguments = parser.parse_args()
    corpus, folder = Corpus(arguments.corpus.absolute()), WORK / "train/kaldi"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "wav").mkdir(parents=True)
    os.chdir(folder)
    words = write_language(sayable_words(corpus.language_model(), corpus.dictionary(read_model())))
    sh(f"""fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst
        fstcompile L_disambig.txt | fstarcsort --sort_type=olabel > L_disambig.fst
        arpa2fst --disambig-symbol='#0' --read-symbol-table=words '{corpus.language_model()}' G.fst""")
    test = corpus.utterances("test")[:: arguments.every]
    write_part("train", corpus.utterances("train"), words)
    write_part("test", test, words)
    start = cpu_seconds()
    train(arguments.shrink)
    print(f"Trained in {cpu_seconds() - start:.0f} CPU-s: {' '.join(sh('gmm-info mdl').split())}")
    make_graph()
    print(", ".join(f"{name} {Path(name).stat().st_size:,} bytes" for name in ("mdl", "HCLG.fst")), flush=True)
    decode({each.id: each.words for each in test}, words)


if __name__ == "__main__":
    main()
