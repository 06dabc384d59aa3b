"""Coverage-guided fuzzing of the readers. A crash is saved under .cache/fuzz, and can be given to run it again."""

import argparse
import subprocess
import sys

import atheris

with atheris.instrument_imports(include=["evalgate"]):
    from fuzz_targets import TARGETS
from sandbox import PROJECT


def fuzz(name, seconds, crash):
    target, seeds = TARGETS[name]
    corpus = PROJECT / ".cache/fuzz" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=6000", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], crash or str(corpus), *limits, "-verbosity=0", "-print_final_stats=1"], target)
    atheris.Fuzz()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", nargs="?", choices=TARGETS, help="default: each in turn")
    parser.add_argument("crash", nargs="?")
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_args()
    if options.reader:
        fuzz(options.reader, options.seconds, options.crash)
    runs = [subprocess.run([sys.executable, __file__, name, f"--seconds={options.seconds}"]) for name in TARGETS]
    sys.exit(any(run.returncode for run in runs))
