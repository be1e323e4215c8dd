"""Shortens what a process printed."""

LOG_BYTES_KEPT = 32 * 1024
CONTROL_SEQUENCE = r"\x1b\[[0-9;?]*[A-Za-z]"


def last_lines(text: str, most_characters: int) -> str:
    """Cuts between lines, or else keeps the last line's start: the end of a line can be a secret without its label."""
    if len(text) <= most_characters:
        return text
    whole_lines = text[-most_characters - 1 :].rstrip("\n").partition("\n")[2]
    return whole_lines or text.rstrip("\n").rpartition("\n")[2][:most_characters]


def as_on_a_terminal(text: str) -> str:
    """Colours would part a secret from its label, and a progress bar would crowd out the error that ends it."""
    import re  # Listing devices has no use for it.

    lines = re.sub(CONTROL_SEQUENCE, "", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
