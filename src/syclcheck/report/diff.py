"""Compares saved reports: groups those that are alike, and says how the others differ, likeliest cause first."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..conclusion.concluding import conclusion_of
from ..knowledge.gpus import concerns_gpus
from ..knowledge.vendors import GPU_BACKENDS
from ..model.comparison import UNREADABLE, Comparison, Difference, Group
from ..model.findings import PROBLEM_STATUSES
from ..model.physical import group_by
from ..model.report import Report
from ..privacy.secrets import Secrets
from ..render.inert import printable
from .facts import Facts, facts_of

# Causes before their effects, and those that most often break things first.
CATEGORIES = ("driver", "system package", "runtime", "system", "variable", "package", "device", "verdict")


class Node(NamedTuple):
    """What is kept of one report."""

    label: str
    facts: Facts
    command: str
    redacted: bool
    checks_run: frozenset[str] | None  # None where the report does not say.
    ok: bool
    cause: str | None  # Its first problem, or why nothing was tested.
    summary: str
    problems: dict[str, str]  # The first summary of each check that has one.


def compare(reports: Iterable[tuple[str, Report]], unreadable: Mapping[str, str]) -> Comparison:
    """`unreadable` gives the trouble with each file that holds no report; it is read once `reports` is used up."""
    nodes = [_node(label, report) for label, report in reports]
    comparable = _comparable_among(nodes)
    nodes = [node._replace(facts=comparable(node.facts)) for node in nodes]
    # Between groups of one size, a healthy one is the better baseline. Of two reports, the first is the earlier.
    alike = sorted(
        group_by(nodes, _likeness).values(), key=lambda same: (-len(same), len(nodes) > 2 and not same[0].ok)
    )
    groups = [_group(same, baseline=alike[0][0]) for same in alike]
    for trouble, labels in group_by(unreadable, unreadable.__getitem__).items():
        difference = Difference(UNREADABLE, "file", "readable", trouble)
        groups.append(Group(labels, [difference], cause=f"There is no report: {trouble.rstrip('.')}."))
    return Comparison(groups)


def _node(label: str, report: Report) -> Node:
    verdict = conclusion_of(report)
    return Node(
        label=label,
        facts=facts_of(report),
        command=report.command,
        redacted=report.redacted,
        checks_run=_checks_run(report),
        ok=verdict.ok and (report.verdict or verdict).ok,  # Its own may have been under --fail-on warn.
        cause=report.unexplained_gap or verdict.cause,
        summary=verdict.summary,
        problems={finding.check: finding.summary for finding in reversed(report.findings) if finding.counts},
    )


def _likeness(node: Node) -> Hashable:
    telling = {(category, what, value) for (category, what), value in node.facts.items() if _matters(category, value)}
    return node.ok, frozenset(telling)


def _matters(category: str, value: str) -> bool:
    return category != "verdict" or value in PROBLEM_STATUSES


def _group(same: Sequence[Node], baseline: Node) -> Group:
    node, differences = same[0], _differences(baseline.facts, same[0].facts)
    changed = [each.what.partition(" ")[0] for each in differences if each.category == "verdict"]
    own_warning = next((node.problems[check] for check in changed if check in node.problems), None)
    cause = (own_warning if node.ok else node.cause) or (_in_words(differences[0]) if differences else node.summary)
    return Group([each.label for each in same], differences, node.ok, printable("name", _shown(cause) or ""))


def _in_words(difference: Difference) -> str:
    value, usual = difference.value or "absent", difference.baseline or "absent"
    return f"The {difference.category} differs: {difference.what} is {value}, not {usual}."


def _checks_run(report: Report) -> frozenset[str] | None:
    if report.checks_run:
        return frozenset(report.checks_run)
    return frozenset(finding.check for finding in report.findings) if report.command == "list" else None


def _comparable_among(nodes: Sequence[Node]) -> Callable[[Facts], Facts]:
    """What one of the reports never looked at, or has hidden, is no difference."""
    all_have_packages = all(node.command == "report" for node in nodes)
    any_redacted = any(node.redacted for node in nodes)
    selections = {node.checks_run for node in nodes if node.checks_run is not None}

    def was_looked_at(category: str, what: str) -> bool:
        if category == "verdict":
            return all(what.partition(" ")[0] in selection for selection in selections)
        return category != "system package" or all_have_packages

    def comparable(facts: Facts) -> Facts:
        kept = {key: value for key, value in facts.items() if was_looked_at(*key)}
        if not any_redacted:
            return kept
        return {key: published for key, value in kept.items() if (published := _as_published(*key, value))}

    return comparable


def _as_published(category: str, what: str, value: str) -> str:
    from ..privacy.redaction import public_form

    if category == "variable":
        return public_form("variables", value)
    if category in ("package", "system package") or what == "kernel":
        return public_form("kernel", value)
    if what == "GPU boot options":  # One whose very name is hidden is no longer known to be about GPUs.
        return " ".join(filter(concerns_gpus, public_form("boot_options", value).split()))
    return public_form("path", value) if what.startswith("path") else value


def _differences(baseline: Facts, other: Facts) -> list[Difference]:
    keys = [key for key in {**baseline, **other} if baseline.get(key) != other.get(key)]
    keys.sort(key=lambda key: CATEGORIES.index(key[0]))
    differences = [Difference(*key, _shown(baseline.get(key)), _shown(other.get(key))) for key in keys]
    return [difference for difference in differences if not _only_follows(difference)]


def _only_follows(difference: Difference) -> bool:
    """With a GPU gone, its driver's version is gone too, and the checks that passed on it have nothing to say."""
    sides = difference.baseline, difference.value
    if difference.category == "verdict":
        return not any(status in PROBLEM_STATUSES for status in sides)
    is_of_devices = difference.what.partition(" ")[0] in ("opencl", *GPU_BACKENDS)
    return difference.category == "driver" and is_of_devices and None in sides


def _shown(value: str | None) -> str | None:
    return value and Secrets(os.environ).removed_from(value)
