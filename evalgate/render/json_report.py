"""The report as versioned JSON."""

import json

from evalgate.base.finding import Finding
from evalgate.engine.report import Report

FORMAT_VERSION = 1


def render_json(report: Report) -> str:
    ratchet = report.ratchet
    return dump(
        {
            "version": FORMAT_VERSION,
            "passed": report.passed,
            "base": report.base,
            "total_suites": report.total_suites,
            "findings": [finding_fields(finding) for finding in report.findings],
            "fixed": len(report.fixed),
            "suites": [suite._asdict() | {"vally": suite.vally.labels} for suite in report.suites],
            "allowlist": {
                "path": ratchet.path,
                "added": ratchet.added,
                "removed": ratchet.removed,
                "renamed": [{"from": old, "to": new} for old, new in ratchet.renamed.items()],
                "remaining": ratchet.remaining,
            },
            "loosened": report.loosened,
            "new_suppressions": [
                {
                    "rule": each.rule,
                    "path": each.at.path,
                    "line": each.at.line,
                    "reason": each.reason,
                }
                for each in report.new_suppressions
            ],
            "notes": report.notes,
        }
    )


def dump(data: object) -> str:
    """With `##[` escaped, since a CI log would obey it."""
    return json.dumps(data).replace("##[", "##\\u005b") + "\n"


def finding_fields(finding: Finding) -> dict[str, object]:
    at = finding.at
    return {
        "rule": finding.rule,
        "severity": finding.severity.label,
        "path": at.path,
        "line": at.line,
        "column": at.column,
        "end_line": at.line,
        "end_column": at.end_column,
        "message": finding.message,
        "help": finding.help,
        "suite": finding.suite,
        "stimulus": finding.stimulus,
        "new": finding.new,
        "fixable": finding.fixable,
    }
