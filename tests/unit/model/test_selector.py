import pytest
from hypothesis import given
from hypothesis import strategies as st

from syclcheck.model import selector


@pytest.mark.parametrize(
    ("value", "marked", "corrected"),
    [
        ("level_zero:gpu:2", "level_zero:gpu:2", "level_zero:2"),
        ("opencl:cpu;level-zero:*", "level-zero", "opencl:cpu;level_zero:*"),
        ("hip", "hip", "hip:*"),
        ("gpu", "gpu", "*:gpu"),
        ("0,1", "0,1", "*:0,1"),
        ("opencl:cpu,acc", "acc", "opencl:cpu,fpga"),
        ("level_zero:*.1", "*.1", "level_zero:*.*"),
        ("!opencl:*;*:gpu", "*:gpu", "*:gpu;!opencl:*"),
        ("“level_zero:0”", "“level_zero", "level_zero:0"),
        ("level_zero:0; opencl:0", " opencl", "level_zero:0;opencl:0"),
    ],
)
def test_mistakes_are_pointed_at_and_corrected(value, marked, corrected):
    with pytest.raises(selector.Mistake) as caught:
        selector.parse(value)
    assert "".join(letter for letter, mark in zip(value, caught.value.pointer, strict=False) if mark == "^") == marked
    assert selector.correct(value) == corrected


@given(st.text("level_zropncg:;,.!*012 '-", max_size=30) | st.text(max_size=20))
def test_a_correction_is_valid_or_absent(value):
    corrected = selector.correct(value)
    assert corrected is None or selector.parse(corrected)
