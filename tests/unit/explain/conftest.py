import pytest

from syclcheck.explain.subjects import explain_file


@pytest.fixture
def read(tmp_path):
    def explained(content):
        (tmp_path / "pasted").write_bytes(content if isinstance(content, bytes) else content.encode())
        return explain_file(str(tmp_path / "pasted"))

    return explained
