"""Times `evalgate mutate` on 200 mutants beside `vally oracle` on one spec of 200 stimuli like theirs."""

import sys
from pathlib import Path

from building import SPEC, Project
from measuring import Command, measure
from proving import case, diff, runs, write
from sandbox import PROJECT

MUTANTS = 200
_EVALGATE = str(Path(sys.executable).with_name("evalgate"))
_VALLY = str(PROJECT / "tools/external/node_modules/.bin/vally")


def mutate(scratch, options):
    """Every mutant needs Vally. The fewer a stimulus has, the more golden references are run beside them."""
    print(f"\n| {MUTANTS} mutants | `evalgate mutate` | `vally oracle` | Share of Vally's time |\n|---|--:|--:|--:|")
    for each in (10, 4, 1):
        own, peer = (
            _suite(scratch / f"{name}-{each}", count, hunks=max(each - 1, 1))
            for name, count in (("own", MUTANTS // each), ("peer", MUTANTS))
        )
        commands = [
            Command([_EVALGATE, "mutate", "--all", "--vally", _VALLY], own.root),
            Command([_VALLY, "oracle", "--output", "jsonl", "--eval-spec", SPEC], peer.root),
        ]
        own_cost, peer_cost = measure(commands, options.runs)
        share = own_cost.seconds / peer_cost.seconds
        print(f"| {MUTANTS // each} stimuli with {each} each | {own_cost} | {peer_cost} | {share:.1f}x |", flush=True)


def _suite(root, stimuli, hunks):
    """A patch with several hunks gives a mutant for each, and one for the untouched fixture."""
    repo = Project.start(root)
    before = "".join(f"old {hunk}\n" + "same\n" * 8 for hunk in range(hunks))
    repo.file("fixtures/app/cart.py", before)
    patch = diff(before, before.replace("old", "new"))
    write(repo, *(case(runs("! grep -q old cart.py"), name=f"Case {number}", patch=patch) for number in range(stimuli)))
    repo.commit()
    return repo
