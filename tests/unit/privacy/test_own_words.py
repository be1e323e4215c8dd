"""The word after "machine" or "user" is hidden as a name, unless it is known. syclcheck's own must all be known."""

import ast

import pytest

from syclcheck.privacy.redaction import public_form
from tests.support.wheels import PROJECT


def phrases_in(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [text for text in texts if isinstance(text, str) and text.count(" ") > 1 and not is_pattern(text)]


def is_pattern(text):
    return "\\" in text or "(?" in text


@pytest.mark.parametrize("package", ["advice", "checks", "conclusion"])
def test_messages_read_the_same_once_redacted(package):
    phrases = [phrase for path in (PROJECT / "src/syclcheck" / package).rglob("*.py") for phrase in phrases_in(path)]
    assert phrases
    assert [phrase for phrase in phrases if public_form("summary", phrase) != phrase] == []
