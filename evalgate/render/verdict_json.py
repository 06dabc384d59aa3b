"""The verdicts as versioned JSON."""

from evalgate.render.json_report import FORMAT_VERSION, dump, finding_fields
from evalgate.verdict.report import Verdict, VerdictReport


def render_verdict_json(report: VerdictReport) -> str:
    rates = report.rates
    return dump(
        {
            "version": FORMAT_VERSION,
            "passed": report.passed,
            "findings": [finding_fields(finding) for finding in report.findings],
            "rates": {"win_rate": rates.win_rate, "tie_rate": rates.tie_rate, "stimuli_needed": rates.stimuli_needed},
            "verdicts": [_verdict(verdict) for verdict in report.verdicts],
            "notes": report.notes,
        }
    )


def _verdict(verdict: Verdict) -> dict[str, object]:
    reason, step, remedy = verdict.explanation
    return {
        "suite": verdict.suite,
        "model": verdict.model or None,
        "baseline": verdict.baseline or None,
        "treatment": verdict.treatment or None,
        "state": verdict.state,
        "blocks": verdict.blocks,
        "reason": reason,
        "next_step": step,
        "help": remedy or None,
        "voted_by": verdict.voted_by,
        **verdict.tally._asdict(),
        "p_value": verdict.p_value,
        "median_change": verdict.change._asdict(),
        "stimuli": [
            {"name": each.name, "vote": each.vote, **each.runs._asdict(), "guard": each.is_guard}
            for each in verdict.stimuli
        ],
        "slices": [
            {"tag": each.tag, "value": each.value, **each.tally._asdict(), "median_change": each.change._asdict()}
            for each in verdict.slices
        ],
    }
