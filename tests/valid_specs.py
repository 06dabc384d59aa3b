"""Valid specs that between them use every part of Vally's vocabulary."""

import yaml
from building import PATCH, atif

FILES = {
    "fixtures/app/cart.py": "rate = 1\n",
    "notes.md": "Notes\n",
    "key/answers.txt": "2\n",
    "skill/SKILL.md": "Skill\n",
}

PROJECT_FILE = yaml.safe_load("""
paths: {evals: [evals], evalFilenames: eval.yaml, results: out}
environments:
  shop: {files: [{src: notes.md, dest: shared.md}], env: {MODE: test}}
suites:
  quick: {evals: ["*.yaml"], filter: {tier: unit}, metadata: {owner: shop}}
params: {REGION: north}
defaults: {backend: {name: local, args: [a=b]}, eval_provider: yaml}
plugins: {reporter: [some-reporter]}
metadata: {team: shop}
""")
PARAMS_FILE = {"params": {"ITEM": ["pen", "ink"], "LIMIT": 3}, "name_suffix": " (${ITEM})"}

_SPECS = """
name: text
description: Graders of text
version: "1.0"
type: capability
tags: {area: cart, tier: [unit, fast]}
defaults: {runs: 3, timeout: 5m, model: some-model, reasoning_effort: low, judge_reasoning_effort: high}
scoring: {threshold: 0.9, timeout: 2m, weights: {output-contains: 0.5, output-matches: 0.25, prompt: 0.25}}
stimuli:
  - name: One
    prompt: Why is the total off?
    tags: {risk: money}
    graders:
      - {type: output-contains, name: names-cause, config: {substring: rounding, case_sensitive: true}}
      - {type: output-matches, config: {pattern: (?i)cents?, negate: false}}
      - {type: prompt, config: {prompt: Be strict, scoring: binary, threshold: 0.5, evidence: [trajectory]}}
    rubric: [Found the rounding, Was brief]
    constraints: {max_duration: 3m, max_agent_duration: 2m, max_turns: 9, max_tokens: 1000}
  - name: Two
    turns: [Look at the cart., Now explain it.]
    graders:
      - {type: transcript-not-contains, turn: 1, scope: parent, config: {substring: sorry}}
      - {type: exit-success, scope: {agent: helper}}
---
name: files
agent_environment:
  files: [{src: fixtures/app, dest: .}]
  commands: [echo ready]
  commandTimeout: 30s
  env: {MODE: test}
grading_environment:
  files: [{src: key/answers.txt, dest: grading/answers.txt}]
stimuli:
  - name: One
    prompt: Double the rate.
    attachments: [notes.md]
    environment:
      files: [{src: notes.md, dest: docs/notes.md}, {src: notes.md, dest: n.md, dest_root: assets}]
      skills: [skill]
      commands: [echo set]
    grading_environment:
      files: [{src: key, dest: more}]
    artifacts: {include: ["**/*.py"], exclude: [tmp]}
    supported_executors: [copilot-sdk]
    graders:
      - {type: file-contains, config: {path: cart.py, value: rate = 2}}
      - {type: file-not-matches, config: {path: "**/*.py", pattern: TODO}}
      - {type: file-exists, config: {path: cart.py}}
      - {type: diff-contains, turn: 0, config: {value: rate}}
      - {type: diff-empty}
    golden_command: echo done
    golden_custom_metrics: {inline: {tests: 3}}
---
name: events
stimuli:
  - name: One
    prompt: Run the tests.
    graders:
      - type: tool-calls
        config:
          required:
            - ^view$
            - {name: ^bash$, command: pytest, min_count: 2, at_step: 0, before_step: 3, final: true, result: ok}
          disallowed: [{name: ^edit$, pattern: secret, write_only: true}]
          sequence: [{name: ^view$, args: {path: cart}}]
          parallel: [^grep$]
      - {type: skill-invocation, config: {required: [cart], disallowed: [tax]}}
      - {type: assistant-contains-tool-output, config: {tools: [bash], pattern: (passed)}}
      - {type: tool-call-count, config: {max: 9, tools: [bash]}}
      - {type: wall-time, config: {max: 2m}}
      - {type: max-repeat, config: {max: 3, max_cycle_period: 2, match: name}}
      - {type: loop-outcome, config: {max_acceptable_retries: 2, should_loop: false}}
---
name: programs
stimuli:
  - name: One
    prompt: Build it.
    graders:
      - type: run-command
        config: {command: make, args: [all], stdout_matches: [ok], stderr_contains: done, timeout: 1m, env: {A: b}}
      - {type: program, config: {program: check.sh, shell: true, sub_path: src, env: {LEVEL: high}}}
      - type: custom-metrics
        config:
          path: metrics.json
          assertions:
            - {metric: a, min: 1, max: 2}
            - {metric: b, equals: 1, tolerance: 0.5}
            - {metric: c, matches: ^x}
            - {metric: d, absent: true}
      - type: panel
        config:
          models: [one, {model: two, reasoning_effort: low}]
          aggregation: mean
          evidence: [diff]
          criteria: [{name: clear, weight: 1, required: true}, {name: right, weight: 0, pass_threshold: 0.5}]
---
name: services
defaults:
  executor:
    name: copilot-sdk
    config: {provider: {baseUrl: "https://models.example/v1", type: openai, apiKeyEnv: KEY}}
  judge_provider: {source: copilot-env}
environment:
  git: {type: clone, url: "https://git.example/shop.git", ref: main, shallow: true, sparse: [src], timeout: 1m}
  mcpServers:
    shop: {type: stdio, command: shop-server, args: [start], timeout: 30s}
    docs: {type: http, url: "https://docs.example/mcp"}
stimuli:
  - name: One
    prompt: Deploy it.
    agent_environment:
      git: {type: worktree, ref: main, source: skill}
    simulation:
      max_iterations: 4
      tool_overrides:
        bash: {patterns: [{match: deploy, output: failed, is_error: true}], default: fine}
        shop-list: {output: none, structured_output: {items: 0}}
        view: {patterns: [{args: {path: secret}, output: denied, is_error: true}]}
    graders: [{type: completed}]
---
name: params
agent_environment: shop
defaults: {runs: 2}
stimuli:
  - name: One
    prompt: Price ${ITEM} in ${REGION}, from $${HOME}.
    graders:
      - {type: output-contains, config: {substring: "${ITEM}"}}
"""
SPECS = list(yaml.load_all(_SPECS, yaml.CSafeLoader))
SPECS[1]["stimuli"][0] |= {"golden_patch": {"inline": PATCH}, "golden_trajectory": {"inline": atif("It is done.")}}
