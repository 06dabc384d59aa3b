"""The JSON Schemas agree with the rules."""

import json
import random

import pytest
import yaml
from building import SPEC, grader, spec_text, stimulus
from jsonschema import Draft7Validator
from mutating import mutate_data
from valid_specs import SPECS

from evalgate.base.source import Source
from evalgate.base.versions import Dialect
from evalgate.readers.yaml_reader import read_yaml
from evalgate.shapes.audit import Audit
from evalgate.vally.migration.forms import uses
from evalgate.vally.schema import spec as spec_schema


@pytest.fixture
def validator(repo):
    def load(name):
        schema = json.loads(repo.run("schema", name).out)
        Draft7Validator.check_schema(schema)
        return Draft7Validator(schema)

    return load


@pytest.mark.parametrize("seed", range(3))
def test_what_the_rules_accept_an_editor_accepts(validator, seed):
    schema, rng, accepted = validator("eval"), random.Random(seed), 0
    for _ in range(100):
        text = json.dumps(mutate_data(rng.choice(SPECS), rng))
        root, audit = read_yaml(Source(SPEC, text)).root, Audit(Dialect((19,), "a pin"))
        spec_schema.SPEC.check(root, "", audit)
        if not (audit.defects or any(uses(root)) or '"config": []' in text):  # Vally takes that for an empty mapping
            accepted += 1
            assert [error.message for error in schema.iter_errors(json.loads(text))] == []
    assert accepted > 10


@pytest.mark.parametrize(
    "keys", ["timeout: 5m", "rubric: [{a: b}]", grader("output-matches"), grader("file-exists", "path: a, negate: 1")]
)
def test_defects_are_marked(validator, keys):
    assert validator("eval").is_valid(yaml.safe_load(spec_text(stimulus())))
    assert not validator("eval").is_valid(yaml.safe_load(spec_text(stimulus(keys))))


def test_the_config(validator):
    schema = validator("config")
    assert schema.is_valid({"preset": "vally", "alpha": 0.01, "rules": {"near-floor": "off"}, "exclude": ["a/**"]})
    assert not any(map(schema.is_valid, [{"alpha": 1}, {"rules": {"near-flor": "off"}}, {"presets": "vally"}]))
