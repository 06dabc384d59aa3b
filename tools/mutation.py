"""Mutation testing: do the tests notice each small change that mutmut makes to the source?

mutmut's own runner gives a mutant every test that enters its function, which here is most of them. This one takes the
tests that reach the changed line, likeliest first, until a budget is spent. So the score errs low. A mutant lives only
in the memory of a forked process, and a test that starts evalgate as a program does not see it.
"""

import argparse
import gc
import importlib
import json
import os
import pickle
import pkgutil
import random
import re
import resource
import shutil
import signal
import tempfile
from collections import Counter
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

import coverage
import pytest
from _pytest.runner import runtestprotocol
from mutmut.mutation.file_mutation import create_mutations
from sandbox import PROJECT

import evalgate

PACKAGES = ["evalgate/engine", "evalgate/vally/grading", "evalgate/fix"]
_CACHE = type(cache(len))
_MOST_SECONDS = 20
_MOST_BYTES = 3 << 30


class Mutant(NamedTuple):
    file: Path
    module: object
    mutation: object

    @property
    def lines(self):
        return range(self.mutation.source_span.start_line, self.mutation.source_span.end_line + 1)

    @property
    def function(self):
        return self.mutation.contained_by_top_level_function.name.value

    @property
    def texts(self):
        nodes = (self.mutation.original_node, self.mutation.mutated_node)
        return [" ".join(self.module.code_for_node(node).split()) for node in nodes]

    @property
    def difference(self):
        before, after = self.texts
        same = next((index for index, letter in enumerate(before) if after[index : index + 1] != letter), len(before))
        start = max(same - 40, 0)
        return f"{before[start:][:110]}  =>  {after[start:][:110]}"

    def apply(self, functions):
        """Give the loaded function its new code, so that every reference to it sees the change."""
        mutated = self.module.deep_replace(self.mutation.original_node, self.mutation.mutated_node)
        codes = {code.co_qualname: code for code in codes_in(compile(mutated.code, self.file, "exec"))}
        for each in functions:
            file, name = each.__code__.co_filename, each.__code__.co_qualname
            if file == str(self.file) and self.function in name.split(".") and "<lambda>" not in name:
                each.__code__ = codes[name]


def codes_in(code):
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from codes_in(each)


def mutants_of(file):
    """By a name that outlasts edits elsewhere in the file. Only function bodies change, and no text's letter case."""
    text = re.sub(r"(?m)^( *)@", r"\1#", file.read_text())  # mutmut would skip a decorated function
    module, mutations, *_ = create_mutations(str(file), text)
    seen = Counter()
    for mutation in mutations:
        function, mutant = mutation.contained_by_top_level_function, Mutant(file, module, mutation)
        if hasattr(function, "params") and not holds(function.params, mutation.original_node):
            before, after = mutant.texts
            name = f"{file.relative_to(PROJECT)} {mutant.function}: {before} => {after}"
            seen[name] += 1
            if before.lower() != after.lower():
                yield f"{name} #{seen[name]}", mutant


def holds(node, other):
    return node is other or any(holds(child, other) for child in node.children)


def loaded(kind):
    return [each for each in gc.get_objects() if type(each) is kind and str(each.__module__).startswith("evalgate")]


def forget(caches):
    """A remembered result would hide a mutant, and the lines that a test reaches."""
    for each in caches:
        each.cache_clear()


def in_fork(work):
    """What `work` returns, or None if it crashes or hangs."""
    with tempfile.TemporaryFile() as result:
        if not (child := os.fork()):
            try:
                pickle.dump(work(), result)
                result.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        result.seek(0)
        return pickle.loads(data) if (data := result.read()) else None


def fails(item):
    return any(report.failed for report in runtestprotocol(item, log=False))


def cpu_seconds():
    return sum(os.times()[:4])


class Reach(NamedTuple):
    """What one test runs, and what it costs."""

    lines: Counter
    """By file, with a bit for each line."""
    seconds: float


def trace(items, files):
    reaches, caches = {}, loaded(_CACHE)
    tracer = coverage.Coverage(data_file=None, include=list(map(str, files)), config_file=False)
    tracer.set_option("run:disable_warnings", ["no-data-collected"])
    tracer.set_option("run:core", "ctrace")  # the default core does not support a context for each test
    tracer.start()
    for item in items:
        forget(caches)
        tracer.switch_context(item.nodeid)
        start = cpu_seconds()
        if fails(item):
            print(f"left out, since it fails as it is: {item.nodeid}", flush=True)
        else:
            reaches[item.nodeid] = Reach(Counter(), max(cpu_seconds() - start, 0.01))
    tracer.stop()
    for file in files:
        for line, tests in tracer.get_data().contexts_by_lineno(str(file)).items():
            for test in reaches.keys() & tests:
                reaches[test].lines[file] |= 1 << line
    return reaches


def likeliest(mutant, reaches, killers, budget):
    """Those that killed the mutants before it, then whichever takes the newest way through the code, for its cost."""
    changed = sum(1 << line for line in mutant.lines)
    left = [test for test, reach in reaches.items() if reach.lines[mutant.file] & changed]
    first = [test for test in dict.fromkeys(reversed(killers)) if test in left][:6]
    stems = [word[:5] for word in re.findall("[a-z]{5,}", f"{mutant.function} {mutant.texts[0][:80]}".lower())]
    times_run = Counter()

    def promise(test):
        lines, seconds = reaches[test]
        rarity = sum((50 if file == mutant.file else 1) * 0.1 ** times_run[file, bits] for file, bits in lines.items())
        return rarity * (5 if any(stem in test for stem in stems) else 1) / seconds

    while left and budget > 0:
        test = first.pop(0) if first else max(left, key=promise)
        times_run.update(reaches[test].lines.items())
        left.remove(test)
        budget -= reaches[test].seconds
        yield test


class Runner:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.files = sorted(
            file
            for path in options.paths
            for file in [PROJECT / path, *(PROJECT / path).glob("*")]
            if file.suffix == ".py"
        )
        self.killed_by = json.loads(options.results.read_text()) if options.results.exists() else {}
        self.mutants = {
            name: mutant
            for file in self.files
            for name, mutant in mutants_of(file)
            if random.Random(f"{options.seed} {name}").random() < options.share
        }

    def pytest_runtestloop(self, session):
        for module in pkgutil.walk_packages(evalgate.__path__, "evalgate."):
            if module.name != "evalgate.__main__":
                importlib.import_module(module.name)
        items = {item.nodeid: item for item in session.items}
        print(f"{len(self.mutants)} mutants, {len(items)} tests", flush=True)
        reaches, killers = in_fork(lambda: trace(items.values(), self.files)), []
        for test in [test for test in reaches if reaches[test].seconds < 0.3][::40]:
            fails(items[test])  # so that each fork starts with the imports made and the regexes compiled
        forget(loaded(_CACHE))
        functions = loaded(FunctionType)
        gc.freeze()  # a collection in a fork would copy the whole heap
        for name, mutant in self.mutants.items():
            if self.options.survivors and self.killed_by.get(name):
                continue
            chosen = likeliest(mutant, reaches, [*killers, self.killed_by.get(name)], self.options.seconds)
            self.killed_by[name] = killer = self.killer_of(partial(mutant.apply, functions), map(items.get, chosen))
            if killer in items and killer not in killers and self.killer_of(lambda: None, [items[killer]]):
                pytest.exit(f"{killer} fails with no mutant too, so the score would be wrong", 2)
            if killer:
                killers.append(killer)
            else:
                print(f"{mutant.file.relative_to(PROJECT)}:{mutant.lines[0]}: {mutant.difference}", flush=True)
            self.options.results.write_text(json.dumps(self.killed_by, indent=0))
        return True

    def killer_of(self, change, items):
        def work():
            resource.setrlimit(resource.RLIMIT_CPU, (_MOST_SECONDS + int(self.options.seconds),) * 2)
            resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
            signal.alarm(5 * (_MOST_SECONDS + int(self.options.seconds)))
            change()
            return next((item.nodeid for item in items if fails(item)), "")

        killer = in_fork(work)
        for folder in (self.scratch / "tests").glob("*"):
            shutil.rmtree(folder, ignore_errors=True)
        return "a crash or a hang" if killer is None else killer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=PACKAGES, help="packages or modules (default: %(default)s)")
    parser.add_argument("--tests", nargs="+", default=[], help="test files (default: all)")
    parser.add_argument("--share", type=float, default=1, help="the share of the mutants to sample")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=5, help="CPU time for the tests of one mutant")
    parser.add_argument("--survivors", action="store_true", help="skip the mutants that an earlier run killed")
    parser.add_argument("--results", type=Path, default=PROJECT / ".cache/mutation.json")
    options = parser.parse_args()
    options.results.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(options, Path(scratch))
        flags = ["-qq", "-s", "--tb=no", "--assert=plain", "-pno:cacheprovider", f"--basetemp={scratch}/tests"]
        if status := pytest.main([*flags, *options.tests], [runner]):
            raise SystemExit(status)
    for path in options.paths:
        killed = [bool(runner.killed_by[name]) for name in runner.mutants if name.startswith(path)]
        print(f"{path}: {sum(killed)} of {len(killed)} killed ({sum(killed) / max(len(killed), 1):.0%})")
