"""Writes suites, and the files that Vally would write for a scripted run of them.

A suite is a list of stimuli, or one such list for each model. A stimulus is one character for each run:

    +  only the treatment passes    -  only the baseline passes    =  both pass    0  both fail
    x  the treatment crashes        X  both crash                  T  the treatment reaches `timeout`
    s  it reaches `max_agent_duration`, and loses                  g  the baseline's grader ends in an error
    ?  the judge fails              ~  the judge changes its answer when the two runs swap places

Before them may stand `guard`, `fires` (the skill activates on a guard) and `idle` (it does not activate).
"""

import hashlib
import json
import uuid
import zlib
from collections import Counter
from pathlib import Path

SECRET = "private words"
"""In every prompt, transcript, error and judgment."""
RUNNER = "/home/runner/work/skills/skills"
GRADERS = [{"type": "output-contains", "config": {"substring": "done"}}]
PASSES = {"baseline": "-=s", "skilled": "+=g?~"}
WINNERS = {"+": "treatment", "g": "treatment", "-": "baseline", "s": "baseline"}


class ScriptedRun:
    """`files` holds the records of each file by its path from `folder`. Edit them, and then call `write`."""

    def __init__(self, repo, folder, suites, *, models=("model-a",), plain=False, names=None):
        self.repo, self.folder, self.models, self.plain = repo, Path(folder), models, plain
        self.files, self.comparisons, self.plan = {}, [], []
        for suite, scripts in suites.items():
            by_model = scripts if isinstance(scripts, dict) else dict.fromkeys(models, scripts)
            first = by_model[models[0]]
            titles = (names or {}).get(suite) or [f"{suite.split('/')[-1]} {n}" for n in range(1, len(first) + 1)]
            stimuli = [stimulus_of(*each) for each in zip(range(len(first)), titles, first, strict=True)]
            text = spec_of(stimuli, len(first[0].split()[-1]))
            repo.write(f"tests/{suite}/eval.yaml", text)
            repo.write(f"plugins/{suite.replace('/', '/skills/')}/SKILL.md", "")
            for model in models:
                self._run(suite, text, model, list(zip(stimuli, by_model[model], strict=True)))
        self._describe()

    def variant(self, arm, model):
        return f"model={model},skill={arm}" if self.models[1:] and not self.plain else arm

    def trials(self, arm, model="model-a"):
        return self.files[f"run/{self.variant(arm, model)}/results.jsonl"]

    def write(self):
        for name, records in self.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
            (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return self

    @property
    def arguments(self):
        run = self.folder / "run"
        return [f"--baseline={run}/baseline", f"--treatment={run}/skilled"] if self.plain else [str(run)]

    @property
    def judged(self):
        return [*self.arguments, f"--comparison={self.folder}/comparison.jsonl"]

    def _run(self, suite, text, model, scripted):
        judged = {stimulus["name"]: [] for stimulus, _ in scripted}
        for stimulus, script in scripted:
            for run, code in enumerate(script.split()[-1]):
                pair = [self._trial(suite, text, model, arm, stimulus, script, run) for arm in PASSES]
                if all(trial["status"] == "success" for trial in pair):
                    judged[stimulus["name"]].append(judgment_of(*pair, code))
        self.comparisons.append(comparison_of(*(self.variant(arm, model) for arm in PASSES), judged))
        for arm in PASSES:
            self.plan.append(
                {
                    "evalFile": f"tests/{suite}/eval.yaml",
                    "variant": self.variant(arm, model),
                    "model": model,
                    "inputStimulusCount": len(judged),
                    "plannedStimulusNames": list(judged),
                    "runs": len(scripted[0][1].split()[-1]),
                    "environment": {"skills": [suite] * (arm == "skilled")},
                }
            )

    def _trial(self, suite, text, model, arm, stimulus, script, run):
        *words, codes = script.split()
        code, skilled, skill, variant = codes[run], arm == "skilled", suite.split("/")[-1], self.variant(arm, model)
        record = {
            "type": "trial-result",
            "evalFilePath": f"{RUNNER}/tests/{suite}/eval.yaml",
            "variant": "main" if self.plain else variant,
            "stimulus": stimulus["name"],
            "model": model,
            **({"trialIndex": run, "totalTrials": len(codes)} if codes[1:] else {}),
        }
        if code == "X" or (skilled and code in "xT"):
            error = f"{SECRET} timed out after 120000 ms" if code == "T" else SECRET
            record |= {"status": "error", "error": error, "gradeResult": None, "trajectory": None}
        else:
            activated = [skill] * (skilled and ("fires" in words or not words))
            noise = zlib.crc32(repr((suite, model, arm, stimulus["name"], run)).encode())
            status = {"status": "error"} if code == "g" and not skilled else {}
            grade = {"passed": code in PASSES[arm], "evidence": SECRET, **status}
            record |= {"status": "success", "gradeResult": grade | {"details": [grade | {"graderType": "prompt"}]}}
            record["trajectory"] = {
                "id": str(uuid.UUID(int=noise)),
                "stimulus": stimulus,
                "events": [{"type": "skill_activation", "data": {"name": name}} for name in activated],
                "metrics": {
                    "tokenUsage": {"totalTokens": 20_000 + 1_800 * len(activated) + noise % 900},
                    "wallTimeMs": 40_000 + 2_500 * len(activated) + noise % 4_001,
                    "skillActivationBreakdown": dict.fromkeys(activated, 1),
                },
                "output": SECRET,
                "endReason": "agent_timeout" if skilled and code == "s" else "completed",
                "metadata": {"skillsLoaded": [skill] * skilled},
            }
        if not self.plain:
            record["experiment"] = {
                "baseline": self.variant("baseline", self.models[0]),
                "evalFile": f"tests/{suite}/eval.yaml",
                "evalHash": hashlib.sha256(text.encode()).hexdigest()[:16],
            }
        self.files.setdefault(f"run/{variant}/results.jsonl", []).append(record)
        return record

    def _describe(self):
        if self.plain:
            for records in self.files.values():
                ran = {(each["evalFilePath"], each["model"]): None for each in records}
                evals = [{"evalFilePath": path, "variant": "main", "model": model} for path, model in ran]
                records.append({"type": "run-summary", "evals": evals})
        else:
            variants = list(dict.fromkeys(entry["variant"] for entry in self.plan))
            experiment = {"runId": "run-1", "planDigest": "plan-1", "baseline": variants[0], "variantNames": variants}
            self.files["run/plan-snapshot.json"] = [{"evals": self.plan}]
            self.files["run/shard-manifest.json"] = [{"experiment": experiment, "shard": {"index": 1, "total": 1}}]
        self.files["comparison.jsonl"] = self.comparisons


def stimulus_of(number, name, script):
    tags = {"capability": ("diagnose", "repair")[number % 2], "risk": "high" if number < 2 else "low"}
    tags |= {"expect_activation": "false"} if "guard" in script else {}
    return {"name": name, "prompt": f"Help with these {SECRET}.", "tags": tags, "graders": GRADERS}


def spec_of(stimuli, runs):
    """Stimulus N, counted from 1, has its name on line 4 * N."""
    entries = ("  - " + "    ".join(f"{key}: {json.dumps(value)}\n" for key, value in each.items()) for each in stimuli)
    return f"name: scripted\ndefaults: {{runs: {runs}}}\nstimuli:\n{''.join(entries)}"


def judgment_of(baseline, treatment, code):
    before, after = (trial["trajectory"]["metrics"] for trial in (baseline, treatment))
    return {
        "trialIndex": baseline.get("trialIndex", 0),
        "winner": WINNERS.get(code, "tie"),
        "evidence": "Position-swap inconsistent: " * (code == "~") + SECRET,
        "metricDeltas": {
            "totalTokens": after["tokenUsage"]["totalTokens"] - before["tokenUsage"]["totalTokens"],
            "wallTimeMs": after["wallTimeMs"] - before["wallTimeMs"],
        },
        "baselinePassed": baseline["gradeResult"]["passed"],
        "treatmentPassed": treatment["gradeResult"]["passed"],
        "errored": code == "?",
    }


def comparison_of(baseline, treatment, judged):
    counts = Counter("failed" if each["errored"] else each["winner"] for trials in judged.values() for each in trials)
    keys = {"wins": "treatment", "ties": "tie", "losses": "baseline", "erroredCount": "failed"}
    return {
        "type": "comparison",
        "baseline": baseline,
        "treatment": treatment,
        "summary": {key: counts[winner] for key, winner in keys.items()},
        "stimuli": [{"stimulusName": name, "trials": trials} for name, trials in judged.items() if trials],
    }
