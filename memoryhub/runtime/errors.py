class Problem(Exception):
    """Names something the operator can mend. The message is one line: the cause, then the cure."""


def first_line(error: object) -> str:
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__
