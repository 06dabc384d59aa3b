name: evalgate
description: Stops broken agent-skill evals at the pull request.
branding:
  icon: check-square
  color: green

inputs:
  github-token:
    description: Fetches missing commits and posts the comment.
    default: ${{ github.token }}
  base-ref:
    description: Check the suites changed since the merge base with this branch, tag or commit. By default the event decides.
    default: ""
  all:
    description: Check every suite.
    default: "false"
  strict:
    description: Fail on warnings too. With `results`, fail on the verdict `unproven` too.
    default: "false"
  only-new:
    description: Report everything, but fail only on findings that the base does not have.
    default: "false"
  preset:
    description: "`skills` for every rule, or `vally` to leave out the policy rules. By default the config decides, or else the repository's layout."
    default: ""
  vally-version:
    description: Check the suites as this version of Vally reads them, such as "0.20", in quotes. By default the config decides, or else the version that the repository pins.
    default: ""
  config:
    description: Settings to use in place of `.evalgate.yaml`, as a path in the repository.
    default: ""
  path:
    description: Where the repository is checked out.
    default: "."
  comment:
    description: When to create the comment, `always`, `on-failure` or `never`. An existing one is updated, except under `never`.
    default: always
  comment-key:
    description: Keeps the comments and reports of several invocations apart.
    default: ""
  suggestions:
    description: Offer repairs of blocking findings as review suggestions, which can be committed with one click.
    default: "true"
  sarif-file:
    description: Also write SARIF to this path in the workspace.
    default: ""
  results:
    description: Give the verdicts of the Vally run in this folder, in place of a check. It must lie in the workspace or in `runner.temp`.
    default: ""
  comparison:
    description: With `results`, the file or folder that `vally compare` wrote. Without it, the graders decide who won each run.
    default: ""
  baseline-results:
    description: With `results`, if you ran `vally eval` twice in place of an experiment. This is the run without the skill.
    default: ""
  ca-certificate:
    description: The certificate of a private certificate authority that signed your server's, as PEM text.
    default: ""

outputs:
  passed:
    description: "`true` or `false`."
  errors:
    description: The number of errors.
  warnings:
    description: The number of warnings.
  suites-checked:
    description: The number of suites that were checked.
  report:
    description: The path of the JSON report, relative to the workspace.

runs:
  using: docker
  image: Dockerfile
