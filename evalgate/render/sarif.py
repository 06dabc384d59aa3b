"""The report as SARIF 2.1.0, within what GitHub code scanning accepts."""

import hashlib
import os
from collections import Counter
from urllib.parse import quote

from evalgate import __version__
from evalgate.base.finding import Finding, Severity
from evalgate.base.source import Location
from evalgate.engine.report import Report
from evalgate.render.json_report import dump
from evalgate.render.outline import sentence
from evalgate.render.rule_docs import rule_markdown
from evalgate.rules import RULES
from evalgate.rules.base import Rule
from evalgate.rules.manual import manual_of

MOST_RESULTS = 25_000
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTICE: "note"}


def render_sarif(report: Report) -> str:
    findings = report.findings
    if len(findings) > MOST_RESULTS:
        findings = sorted(findings, key=lambda finding: (-finding.severity, not finding.new))[:MOST_RESULTS]
    index_of = {rule_id: index for index, rule_id in enumerate(RULES)}
    seen: Counter[str] = Counter()
    results = []
    for finding in findings:
        identity = ascii((finding.at.path, *finding.identity))
        seen[identity] += 1
        fingerprint = f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}:{seen[identity]}"
        result = _result(finding) | {
            "ruleIndex": index_of[finding.rule],
            # `upload-sarif` adds `primaryLocationLineHash` from the files, and warns if it finds another value there.
            "partialFingerprints": {"evalgateFinding/v1": fingerprint},
        }
        results.append(result | ({"baselineState": "new" if finding.new else "unchanged"} if report.base else {}))
    driver = {"name": "evalgate", "semanticVersion": __version__, "rules": [_rule(rule) for rule in RULES.values()]}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return dump({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, object]:
    manual = manual_of(rule)
    return {
        "id": rule.id,
        "shortDescription": {"text": manual.summary},
        "fullDescription": {"text": manual.why},
        "help": {"text": f"{manual.why} {manual.remedy}", "markdown": rule_markdown(manual)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(finding: Finding) -> dict[str, object]:
    # Unescaped brackets could make a link of text from the pull request.
    text = f"{sentence(finding.message)} {sentence(finding.help)}".replace("](", "]\u200b(")
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": text},
        "locations": [_location(finding.at)],
    }
    if finding.related:
        at, label = finding.related
        result["relatedLocations"] = [_location(at) | {"id": 1, "message": {"text": label}}]
    return result


def _location(at: Location) -> dict[str, object]:
    region = {"startLine": at.line, "startColumn": at.column, "endLine": at.line, "endColumn": at.end_column}
    return {"physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(at.path))}, "region": region}}
