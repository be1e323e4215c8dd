"""Shortens what a process printed."""

LOG_BYTES_KEPT = 32 * 1024


def last_lines(text: str, most_characters: int) -> str:
    """Cuts between lines, or else keeps the last line's start: the end of a line can be a secret without its label."""
    if len(text) <= most_characters:
        return text
    whole_lines = text[-most_characters - 1 :].rstrip("\n").partition("\n")[2]
    return whole_lines or text.rstrip("\n").rpartition("\n")[2][:most_characters]
