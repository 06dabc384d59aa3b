"""The result of `evalgate mutate`, which its renderers read."""

from typing import NamedTuple

from evalgate.base.finding import Finding, Severity
from evalgate.evidence.proofs import Obstacle, SuiteProof


class ProofReport(NamedTuple):
    findings: list[Finding]
    suites: list[SuiteProof]
    is_by_path: bool
    """Whether the suites were named by paths."""
    strict: bool

    def blocks(self, finding: Finding) -> bool:
        return finding.severity >= (Severity.WARNING if self.strict else Severity.ERROR)

    @property
    def obstacles(self) -> list[tuple[str, Obstacle]]:
        """Each with the path of its suite."""
        return [(suite.path, obstacle) for suite in self.suites for obstacle in suite.obstacles]

    @property
    def passed(self) -> bool:
        return not self.obstacles and not any(map(self.blocks, self.findings))
