"""evalgate errs wherever `vally lint` does, for the same defect, and blames Vally only where Vally refuses."""

import json
import os
import random
import re
import subprocess

from lint_errors import is_same_defect
from mutating import as_yaml, mutate_data, mutate_text
from valid_specs import FILES, PARAMS_FILE, PROJECT_FILE, SPECS

MUTATIONS = int(os.environ.get("MUTATIONS", 3000))
SEED = int(os.environ.get("SEED", 1))
BLAMES_VALLY = {"vally-schema", "yaml-syntax"}
# What docs/limits.md lists under "Differences from Vally", by a pattern for evalgate's message.
DOCUMENTED_DIFFERENCES = {
    "an anchor name with punctuation or accents": r"cannot read an anchor name",
    "a key in braces that spans lines": r"cannot read a key in braces",
    "unquoted text in brackets that opens with ?": r"cannot read unquoted text that opens with",
    "a : alone at the start of a line": r"cannot read a `:` without a key",
    "an empty src in a named environment": r'`src` is the text `""` .* refuses the file',
    "commands written as one string": r"`commands` is the text .* must be a list",
}


def case_files(number):
    chance = random.Random(f"{SEED}-{number}")
    spec = SPECS[number % len(SPECS)]
    documents = {"eval.yaml": spec}
    if spec["name"] == "params":
        documents |= {".vally.yaml": PROJECT_FILE, "eval.params.yaml": PARAMS_FILE}
    victim = chance.choice(list(documents)) if number >= len(SPECS) else None
    in_text = chance.random() < 0.3
    if victim and not in_text:
        documents[victim] = mutate_data(documents[victim], chance)
    texts = {name: as_yaml(data, chance) for name, data in documents.items()}
    if victim and in_text:
        texts[victim] = mutate_text(texts[victim], chance)
    return texts | (FILES if spec["name"] in ("files", "params", "services") else {})


def test_mutated_specs(repo, vally):
    folders = [f"evals/{number}" for number in range(len(SPECS) + MUTATIONS)]
    for number, folder in enumerate(folders):
        for name, text in case_files(number).items():
            repo.write(f"{folder}/{name}", text.encode())
    repo.write(".evalgate.yaml", "{preset: vally, include: [evals/*/eval.yaml]}")
    repo.commit()
    found = {folder: [] for folder in folders}
    for finding in json.loads(repo.spawn("--all", "--format", "json").out)["findings"]:
        found[os.path.dirname(finding["suite"])].append(finding)
    answers = vally("lint", [{"spec": f"{repo.root}/{folder}/eval.yaml"} for folder in folders])

    assert answers[: len(SPECS)] == [{}] * len(SPECS)
    assert sum("lint" in answer for answer in answers) > MUTATIONS / 3
    assert sum(not answer for answer in answers) > MUTATIONS / 6
    disagreements, documented = [], 0
    for number, (folder, answer) in enumerate(zip(folders, answers, strict=True)):
        if any(re.search(form, each["message"]) for each in found[folder] for form in DOCUMENTED_DIFFERENCES.values()):
            documented += 1
        elif reason := disagreement(answer, found[folder], case_files(number)):
            disagreements.append(f"{folder}: {reason}")
    assert not disagreements, "\n".join(disagreements)
    assert documented < MUTATIONS / 50


def disagreement(answer, findings, texts):
    """An undefined param is only a warning, as documented, since `--param` may supply it."""
    errors = [each for each in findings if each["severity"] == "error" or each["rule"] == "param-undefined"]
    said = [(each["rule"], each["line"], each["message"]) for each in errors]
    if "lint" not in answer:
        return f"false {said}" if not answer and any(each["rule"] in BLAMES_VALLY for each in errors) else None
    if any(is_same_defect(error, each, texts) for error in answer["lint"] for each in errors):
        return None
    # Vally drops a misspelt `mcpServers` in silence, and then refuses to simulate its tools. evalgate names the cause.
    if answer["lint"][0]["code"] == "invalid-simulation" and any(each["rule"] == "ignored-key" for each in errors):
        return None if "mcpServers:" not in texts["eval.yaml"].replace('"', "") else f"hid {answer['lint'][0]}"
    return f"missed {answer['lint'][0]}, and said {said}"


def test_the_scaffolds_load(repo, packages):
    repo.write("plugins/shop/agents/clerk.agent.md", "")
    assert [repo.run("new", f"shop/{name}").status for name in ("cart-totals", "agent.clerk")] == [0, 0]
    done = subprocess.run(
        [packages / ".bin/vally", "lint", "-e", "tests"], cwd=repo.root, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
