"""Describes a difference in a few words that other programs with the same bug will share."""

from __future__ import annotations

import ast
import difflib
import keyword
import re
from collections import Counter
from typing import Any

from .model import Case, Symptom, same_tree
from .source import compile_error, encoding_of, is_not_utf8

MOST_DIFF_LINES = 80
CONTROL_PICTURES = 0x2400
BLANKS = " \t\f\r\n"
LEXEMES = re.compile(
    r"""(?P<string>[A-Za-z]{0,2}['"])|(?P<number>\.?\d)|(?P<name>[^\W\d]\w*)|(?P<comment>\#)"""
    r"|(?P<newline>[\r\n])|(?P<backslash>\\)|(?P<assignment>(?:[-+*/%@&|^]|\*\*|//|<<|>>)=)"
    r"|(?P<symbol>:=|->|\*\*|[][(){}:;,.*=@])|(?P<operator>[-+/%&|^~<>!])"
)


def readable(source: bytes) -> str:
    """The program with its line ends as they are, even if its coding line is broken."""
    try:
        return source.decode(encoding_of(source).replace("-sig", ""), "replace")
    except (SyntaxError, LookupError, UnicodeError):
        return source.decode("utf-8", "replace")


def diff(before: bytes, after: bytes, labels: tuple[str, str] = ("input", "output")) -> str:
    old, new = ([shown(line) for line in source.splitlines(keepends=True)] for source in (before, after))
    return diff_of_lines(old, new, labels)


def shown(line: bytes) -> str:
    """The line with a sign for all that cannot be seen, since that is often the difference."""
    text = line.decode("utf-8", "backslashreplace")
    text = re.sub(r" +(?=[\r\n]*\Z)", lambda blanks: "·" * len(blanks[0]), text)
    text = text[:-1] if text.endswith("\n") else text if text.endswith("\r") else f"{text}  (no line end)"
    return "".join(letter if letter.isprintable() else sign_for(letter) for letter in text)


def sign_for(letter: str) -> str:
    return chr(CONTROL_PICTURES + ord(letter)) if letter < " " else ascii(letter)[1:-1]


def diff_of_lines(old: list[str], new: list[str], labels: tuple[str, str]) -> str:
    lines = list(difflib.unified_diff(old, new, *labels, lineterm=""))
    if len(lines) > MOST_DIFF_LINES:
        lines[MOST_DIFF_LINES:] = [f"... and {len(lines) - MOST_DIFF_LINES} more lines"]
    return "\n".join(lines)


def lexeme_at(text: str, index: int) -> str:
    """The kind of the first token at or after an index."""
    rest = text[index:].lstrip(" \t\f")
    match = LEXEMES.match(rest)
    if match is None:
        return "an odd character" if rest else "the end"
    if match.lastgroup == "symbol" or keyword.iskeyword(match[0]):
        return f"`{match[0]}`"
    return f"{'an' if str(match.lastgroup)[0] in 'ao' else 'a'} {match.lastgroup}"


def without_particulars(message: str) -> str:
    """The first line of a message without its paths, numbers and quotations."""
    line = message.strip().split("\n")[0]
    line = re.sub(r"\S*\.py\b[:\d]*|\(?<\w+>(, line \d+\))?", "", line)
    line = re.sub(r"""(?<!\w)b?('.*'|".*"|`.*`)""", "_", line)
    line = re.sub(r"U\+\w+|0x\w+|\d+(:\d+)?", "N", line)
    return " ".join(re.sub(r"[^ -~]+", "?", line).split()).strip(" :")[:80]


def of_edit(before: bytes, after: bytes) -> str:
    """The first change between two texts."""
    old, new = readable(before), readable(after)
    same = next(
        (index for index, pair in enumerate(zip(old, new)) if pair[0] != pair[1]), min(len(old), len(new))
    )
    common = old[:same].rstrip(BLANKS)
    old, new = old[len(common) :], new[len(common) :]
    old_gap, new_gap = (text[: len(text) - len(text.lstrip(BLANKS))] for text in (old, new))
    old_next, new_next = lexeme_at(old, len(old_gap)), lexeme_at(new, len(new_gap))
    if old_gap == new_gap or old.strip(BLANKS)[:1] != new.strip(BLANKS)[:1]:
        return f"changes {coarse(old_next)}" + (f" to {coarse(new_next)}" if old_next != new_next else "")
    old_lines, new_lines = (len(re.findall(r"\r\n?|\n", gap)) for gap in (old_gap, new_gap))
    if old_lines != new_lines:
        what = "a blank line" if min(old_lines, new_lines) or not common else "a line break"
        change = f"{'adds' if new_lines > old_lines else 'drops'} {what}"
    elif old_gap.count("\r") != new_gap.count("\r"):
        return "changes a line end"
    else:
        change = "changes the indentation" if old_lines else "changes the spacing"
    after_comment = " after a comment" if "#" in common.rsplit("\n", 1)[-1] else ""
    return f"{change}{after_comment} before {coarse(old_next)}"


def coarse(lexeme: str) -> str:
    if lexeme in ("the end", "a comment", "a backslash", "a string", "`,`", "`;`"):
        return lexeme
    return "a bracket" if lexeme.strip("`") in "()[]{}" else "code"


def of_invalid_output(case: Case) -> Symptom:
    error = compile_error(case.output)
    message = re.split(r"[.?] [A-Z]| after ", str(getattr(error, "msg", error)))[0]
    detail = f"The output gives {type(error).__name__}: {error}\n{diff(case.source, case.output)}"
    return Symptom(without_particulars(message), detail)


def of_changed_meaning(case: Case) -> Symptom:
    shape = tree_difference(case.tool.meaning(case.source), case.tool.meaning(case.output), "Module")
    return Symptom(shape, f"In the syntax tree, {shape}.\n{diff(case.source, case.output)}")


def tree_difference(old: Any, new: Any, place: str) -> str:
    """The first difference between two trees that differ."""
    if isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            place = "a block" if any(isinstance(item, ast.stmt) for item in old + new) else place
            return f"{place} gets {'longer' if len(new) > len(old) else 'shorter'}"
        pairs = [(one, other, place) for one, other in zip(old, new)]
    elif isinstance(old, ast.AST) and type(old) is type(new):
        kind = type(old).__name__
        pairs = [
            (getattr(old, name, None), getattr(new, name, None), f"{kind}.{name}") for name in old._fields
        ]
    elif type(old) is type(new):
        return f"the {type(old).__name__} in {place} changes"
    else:
        return f"{type(old).__name__} becomes {type(new).__name__}"
    return next(tree_difference(*pair) for pair in pairs if not same_tree(*pair[:2]))


def of_readings(case: Case) -> Symptom:
    assert case.setting.readings is not None
    one, other = case.setting.readings(case.source)
    odd = list(Counter(one) - Counter(other)) + list(Counter(other) - Counter(one))
    subject = re.split(r" in |[=:]", odd[0])[0] if odd else "the order"
    return Symptom(f"about {subject}", diff_of_lines(one, other, ("one reading", "the other")))


# The strange things that most bugs of layout need. In a minimal case, the first that is there is the cause.
# Mistakes with these are made as the text is cut into lines, and then break any property.
ODDITIES_OF_TEXT = [
    (
        "a character that only str.splitlines takes for a line end",
        r"[\v\x1c-\x1e\x85\u2028\u2029]|#[^\n\r]*\f",
    ),
    ("a lone carriage return", r"\r(?!\n)"),
    ("a line of only a backslash", r"(?m)^\ufeff?[ \t\f]*\\\r?$"),
    ("a byte order mark", r"\A\ufeff"),
]
ODDITIES = [
    ("a form feed", r"\f"),
    ("a CRLF line end", r"\r\n"),
    ("a tab in the indentation", r"(?m)^ *\t"),
    ("a character beyond ASCII", r"[^\0-\x7f\ufeff]"),
]


def causes(source: bytes, family: str) -> list[str]:
    """The signatures that a failure of this family would get if this program were minimal."""
    text = readable(source)
    found = ["text: needs an encoding other than UTF-8"] if is_not_utf8(source) else []
    for prefix, oddities in (("text", ODDITIES_OF_TEXT), (family, ODDITIES)):
        found += [f"{prefix}: needs {name}" for name, pattern in oddities if re.search(pattern, text)]
    return found
