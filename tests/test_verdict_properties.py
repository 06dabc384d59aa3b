"""No damage to one record earns a pass, and neither order nor unknown fields matter."""

import copy
import json
import random

import pytest
from verdicts import GOOD, report_for, report_of, scripted, snapshot_of

from evalgate.base.errors import FatalError
from evalgate.verdict.verdicts import ResultPaths, give_verdicts

# Each is one record away from a pass, if that record were simply dropped or misread.
NEAR_MISSES = {
    "one loss": ["+"] * 5 + ["-"],
    "a split vote": [*GOOD[:4], "+-"],
    "a guard": ["+"] * 5 + ["guard fires ="],
    "a crash": ["+"] * 5 + ["X"],
    "a failed judge or grader": ["+"] * 4 + ["g", "?"],
    "too few": ["+"] * 4 + ["guard +"],
}
FIELDS_TRIED = 6
WRONG_VALUES = (None, "other", 7, [], {})


def places_in(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from places_in(inner, (*path, key))


def damaged(record, chance, most):
    """What may stand in the place of one record."""
    text = json.dumps(record)
    yield from ([], [record, record], [text[: chance.randrange(1, len(text))]])
    places = list(places_in(record))
    for *parents, key in chance.sample(places, min(most, len(places))):
        holder = broken = copy.deepcopy(record)
        for parent in parents:
            holder = holder[parent]
        if chance.random() < 0.5:
            del holder[key]
        else:
            holder[key] = chance.choice(WRONG_VALUES)
        yield [broken]


@pytest.mark.parametrize("mode", ["judge", "graders", "plain"])
@pytest.mark.parametrize("name", NEAR_MISSES)
def test_no_damage_to_one_record_earns_a_pass(repo, name, mode):
    chance = random.Random(f"{name} {mode}")
    run, snapshot = scripted(repo, NEAR_MISSES[name], plain=mode == "plain").write(), snapshot_of(repo)
    arms = [f"{run.folder}/run/{arm}" for arm in ("baseline", "skilled")]
    comparisons = () if mode == "graders" else (f"{run.folder}/comparison.jsonl",)
    paths = ResultPaths((), comparisons, *arms) if run.plain else ResultPaths((f"{run.folder}/run",), comparisons)

    def passes():
        try:
            return any(verdict.state == "pass" for verdict in give_verdicts(paths, snapshot).verdicts)
        except FatalError:
            return False

    assert not passes()
    for file, records in list(run.files.items()):
        for index, record in enumerate(records):
            for replacement in damaged(record, chance, FIELDS_TRIED if records[1:] else 5 * FIELDS_TRIED):
                run.files = {file: [*records[:index], *replacement, *records[index + 1 :]]}
                run.write()
                assert not passes(), replacement
        run.files = {file: records}
        run.write()


def random_run(repo, chance):
    kinds = ["++", "++", "++", "+=", "+-", "--", "00", "idle ==", "s+", "~+", "g+"] + ["+x", "?+"] * chance.randrange(2)
    models = ("model-a", "model-b")
    suites = {
        f"shop/{name}": {model: [*chance.choices(kinds, k=7), "guard =="] for model in models}
        for name in ("cart", "tax")
    }
    return scripted(repo, suites=suites, models=models, plain=chance.random() < 0.3)


@pytest.mark.parametrize("seed", range(8))
def test_order_changes_nothing(repo, seed):
    chance = random.Random(seed)
    run = random_run(repo, chance)
    first = next(iter(run.files.values()))
    first += copy.deepcopy(first[:1]) * (seed % 2)
    expected = report_of(repo, run)
    for records in (run.plan, *run.files.values(), *(each["stimuli"] for each in run.comparisons)):
        chance.shuffle(records)
    parts = {f"part-{number}.jsonl": [record] for number, record in enumerate(run.comparisons)}
    run.files |= parts
    assert (
        report_for(repo, *run.write().arguments, *(f"--comparison={run.folder}/{name}" for name in parts)) == expected
    )


@pytest.mark.parametrize("seed", range(4))
def test_what_a_newer_vally_adds_is_ignored(repo, seed):
    run = random_run(repo, random.Random(seed))
    expected = report_of(repo, run)

    def extended(part):
        is_data = "substring" in part or part.keys() <= {"cart", "tax"}
        return part if is_data else part | {"addedLater": {"status": "error", "passed": [1]}}

    for name, records in run.files.items():
        run.files[name] = json.loads(json.dumps(records), object_hook=extended)
        run.files[name] += [{"type": "added-later"}] * name.endswith(".jsonl")
    assert report_of(repo, run) == expected
