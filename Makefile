# Each target installs what it needs, under .venv and .cache. Requires Python 3.15, git and make.
PYTHON ?= python3.15
BIN := $(CURDIR)/.venv/bin
PROGRAMS := .cache/programs
export PATH := $(BIN):$(CURDIR)/$(PROGRAMS)/bin:$(PATH)
export DO_NOT_TRACK := 1
export PIP_DISABLE_PIP_VERSION_CHECK := 1
GIT_TESTS := $(wildcard $(patsubst %,tests/test_%*.py,action attributes command_line golden merge_base odd scope))

.PHONY: example example-verdict test test-newest-git test-installed lint lint-workflows external image benchmark fuzz
.PHONY: mutation docs picture lock

example: .venv/.run
	@$(BIN)/python tools/example.py

example-verdict: .venv/.run
	@$(BIN)/python tools/example_verdict.py $(ARGS)

test: .venv/.test
	$(BIN)/pytest --quiet --numprocesses auto

test-newest-git: export PATH := $(CURDIR)/$(PROGRAMS)/newest-git/bin:$(PATH)
test-newest-git: .venv/.test
	bash tools/provide.sh newest-git
	git --version
	$(BIN)/pytest --quiet --numprocesses auto $(GIT_TESTS)

test-installed:
	bash tools/provide.sh oldest-git
	bash tools/provide.sh newest-git
	$(PYTHON) tools/smoke_test.py $(PROGRAMS)/oldest-git/bin $(PROGRAMS)/newest-git/bin

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

lint-workflows: .venv/.lint $(PROGRAMS)/bin/actionlint
	$(PROGRAMS)/bin/actionlint
	$(BIN)/check-jsonschema --builtin-schema vendor.github-actions action.yml
	$(BIN)/check-jsonschema --builtin-schema vendor.github-workflows .github/workflows/*.yml
	$(BIN)/zizmor --offline --quiet action.yml .github

external: .venv/.test .venv/.lint tools/external/node_modules $(PROGRAMS)/bin/actionlint
	$(BIN)/pytest --quiet --numprocesses auto tests/external

image: .venv/.run $(PROGRAMS)/bin/node
	$(BIN)/python tools/image.py

benchmark: tools/external/node_modules
	$(PYTHON) -m venv --clear .cache/benchmark
	.cache/benchmark/bin/pip install --quiet --constraint requirements.txt .
	PYTHONPATH=tests .cache/benchmark/bin/python tools/benchmark.py $(ARGS)

fuzz: .venv/.fuzz
	PYTHONPATH=tests $(BIN)/python tools/fuzz.py $(ARGS)

mutation: .venv/.test .venv/.mutation
	$(BIN)/python tools/mutation.py $(ARGS)

docs: .venv/.test
	PYTHONPATH=tests $(BIN)/python tools/generate_docs.py

picture: .venv/.test
	$(BIN)/python tools/picture.py

lock:
	$(PYTHON) tools/lock.py

.venv/.run: pyproject.toml requirements.txt requirements-dev.txt
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.txt
	$(BIN)/pip install --quiet --no-index --no-build-isolation --editable .
	@touch $@

.venv/.%: .venv/.run
	$(BIN)/pip install --quiet --no-build-isolation -c requirements.txt -c requirements-dev.txt --editable '.[$*]'
	@touch $@

tools/external/node_modules: tools/external/package.json $(PROGRAMS)/bin/node
	cd tools/external && npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	@touch $@

$(PROGRAMS)/bin/%: tools/provide.sh
	bash tools/provide.sh $*

.PRECIOUS: $(PROGRAMS)/bin/%
