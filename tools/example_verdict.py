"""Runs `evalgate verdict` on a scripted run, and shows the terminal's report and the comment."""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from sandbox import Repository
from scripted_run import ScriptedRun

GOOD = ["+++", "++=", "+++", "===", "+=+", "+++", "===", "++0", "+++", "guard ==="]
MODELS = ("claude-sonnet-5", "gpt-5.6-luna", "claude-haiku-4.5")


def passing():
    return {"web/routing": GOOD}, MODELS[:1]


def mixed():
    return {
        "web/routing": GOOD,
        "web/caching": ["+++", "++=", "+++", "+++", "===", "+-=", "guard ==="],
        "web/forms": ["+++", "+++", "idle ===", "idle 000", "idle ===", "idle ===", "===", "guard ==="],
        "web/sessions": [*GOOD[:-1], "guard fires ==="],
        "web/uploads": [*GOOD[:5], "XXX"],
    }, MODELS[:1]


def large():
    """100 suites on three models."""
    chance = random.Random(1)
    kinds = ["+++", "++=", "===", "000", "idle ===", "+-=", "---", "++x"]
    profiles = [(50, 20, 20, 2, 2, 3, 2, 0.2), (15, 10, 50, 8, 8, 5, 4, 0.2), (0, 2, 15, 5, 0, 3, 70, 0)]
    suites = {}
    for number in range(100):
        weights, size = chance.choices(profiles, (80, 17, 3))[0], chance.choices((4, 12, 21), (4, 36, 60))[0]
        scripts = {model: [*chance.choices(kinds, weights, k=size), "guard ==="] for model in MODELS}
        suites[f"{('web', 'data', 'build', 'cloud')[number % 4]}/skill-{number:03}"] = scripts
    return suites, MODELS


SCENES = {scene.__name__: scene for scene in (passing, mixed, large)}


def stage(scene, scratch):
    repo = Repository.create(Path(scratch, "repo"))
    suites, models = SCENES[scene]()
    ScriptedRun(repo, repo.root / "results", suites, models=models).write()
    return repo


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", choices=SCENES, default="mixed")
    with tempfile.TemporaryDirectory() as scratch:
        root = stage(parser.parse_args().scene, scratch).root
        for title, style in (("The terminal", "text"), ("The comment", "markdown")):
            print(f"──── {title} ────", flush=True)
            words = ["verdict", "results/run", "--comparison", "results/comparison.jsonl", "--format", style]
            if subprocess.run([sys.executable, "-m", "evalgate", *words], cwd=root).returncode > 1:
                sys.exit(2)
