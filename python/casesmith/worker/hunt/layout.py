"""Names what changed between two layouts of one program, in words that hold wherever the change strikes.

Both texts are cut at the tokens that no layout can do without. What lies between two of those is a gap:
blanks, line breaks, comments, parentheses, commas and semicolons.
"""

from __future__ import annotations

import ast
import io
import keyword
import re
import tokenize
from collections import Counter, defaultdict
from typing import Iterator, NamedTuple

from .shapes import coarse, lexeme_at
from .source import text_of

OPTIONAL = ("(", ")", ",", ";")
# Formatters put these in parentheses for what they are, and anything else for where it stands.
LOOSE = {
    "IfExp": "a conditional expression",
    "Lambda": "a lambda",
    "NamedExpr": "an assignment expression",
    "Yield": "a yield",
    "YieldFrom": "a yield",
    "Await": "an await",
    "Tuple": "a tuple",
    "GeneratorExp": "a generator expression",
}
# Formatters break a line before these, by rules that hold in any statement.
BREAKING = re.compile(r"if|else|for|and|or|[-+/%&|^.]|[<>=!]=|[<>]")
ROLES = {
    r"(Ann|Aug)?Assign\.value": "an assigned value",
    r"\w+\.(targets?|optional_vars)": "a target",
    r"\w+\.annotation": "an annotation",
    r"\w+\.returns": "a return annotation",
    r"withitem\..*": "the items of `with`",
    r"match_case\..*|Match[A-Z]\w+\..*": "a part of `case`",
    r"(If|While)\.test": "a condition",
    r"Dict(Comp)?\.values?": "a value of a dictionary",
    r"Call\.args|keyword\..*": "an argument",
    r"(List|Set|Tuple)\.elts": "an element",
    r"(Bin|Bool|Unary)Op\..*|Compare\..*": "an operand",
}


class Token(NamedTuple):
    text: str
    start: int
    end: int


class Layout:
    """`gaps[i]` comes before `tokens[i]`, and one more ends the text."""

    def __init__(self, source: bytes) -> None:
        self.text = text_of(source)
        self.lines = io.StringIO(self.text).readlines()
        self.starts = [0]
        for line in self.lines:
            self.starts.append(self.starts[-1] + len(line))
        self.tokens: list[Token] = []
        self.marks: list[list[Token]] = [[]]
        # For a gap that ends a statement, the offset of its line end.
        self.ends: dict[int, int] = {0: -1}
        # The first and the last token in each pair of parentheses.
        self.pairs: Counter[tuple[int, int]] = Counter()
        opened: list[int] = []
        for kind, token in self.cut():
            if kind == tokenize.NEWLINE:
                self.ends[len(self.tokens)] = token.start
            elif token.text == ")" and self.is_in_an_empty_tuple():
                opened.pop()
                self.tokens.append(Token("()", self.marks[-1].pop().start, token.end))
                self.marks.append([])
            elif kind == tokenize.COMMENT or token.text in OPTIONAL:
                self.marks[-1].append(token)
                if token.text == "(":
                    opened.append(len(self.tokens))
                elif token.text == ")":
                    self.pairs[opened.pop(), len(self.tokens) - 1] += 1
            elif token.text.strip():
                self.tokens.append(token)
                self.marks.append([])

    def is_in_an_empty_tuple(self) -> bool:
        """While the text is read. Those parentheses are a value, which no layout can do without."""
        marks = [mark.text for mark in self.marks[-1]]
        if marks[-1:] != ["("]:
            return False
        if len(self.tokens) in self.ends:
            return True
        if marks[1:]:
            return marks[-2] != ")"
        before = self.tokens[-1].text
        is_soft = before in ("match", "case") and len(self.tokens) - 1 in self.ends
        return is_soft or keyword.iskeyword(before) or not re.search(r"""[\w\])}'".]$""", before)

    def cut(self) -> Iterator[tuple[int, Token]]:
        """An f-string is one token, in any version of Python."""
        depth = start = 0
        for found in tokenize.generate_tokens(io.StringIO(self.text).readline):
            name = tokenize.tok_name[found.type]
            start = start if depth else self.offset(*found.start)
            depth += name.endswith("STRING_START") - name.endswith("STRING_END")
            if not depth:
                end = self.offset(*found.end)
                yield found.type, Token(self.text[start:end], start, end)

    def offset(self, line: int, column: int) -> int:
        return min(self.starts[min(line, len(self.starts)) - 1] + column, len(self.text))

    def gap(self, index: int) -> tuple[str, str]:
        """The part in the statement before it, and the part between two statements."""
        start = self.tokens[index - 1].end if index else 0
        end = self.tokens[index].start if index < len(self.tokens) else len(self.text)
        if index not in self.ends:
            return self.text[start:end], ""
        return self.text[start : max(self.ends[index], start)], self.text[self.ends[index] + 1 : end]

    def comments(self, index: int) -> list[str]:
        return [mark.text for mark in self.marks[index] if mark.text[0] == "#"]

    def commas(self, index: int) -> int:
        return sum(mark.text == "," for mark in self.marks[index])

    def statement_of(self, index: int) -> range:
        """The tokens of a simple statement or of a block's header."""
        first = max(start for start in self.ends if start <= index)
        return range(first, min((end for end in self.ends if end > index), default=len(self.tokens)))

    def words(self, index: int) -> list[str]:
        return [self.tokens[at].text for at in self.statement_of(index)]

    def indent_of(self, index: int) -> int:
        return len(self.gap(self.statement_of(index).start)[1].rpartition("\n")[2].split("(")[0])

    def is_around_parentheses(self, node: ast.AST) -> bool:
        """In `((a),)` both pairs hold the same tokens, and the tuple needs its own."""
        if not isinstance(node, ast.Tuple) or len(node.elts) != 1:
            return False
        whole, element = (ast.get_source_segment(self.text, part) or "" for part in (node, node.elts[0]))
        return whole.rpartition(element)[2].lstrip().startswith(")")

    def enclosed_by(self, pair: tuple[int, int]) -> str:
        first, last = pair
        if first > last:
            return "nothing"
        if self.words(first)[0] == "async" and self.words(first)[1] != "def":
            return "a part of an `async` statement"
        is_on_one_line = "\n" not in self.gap(first)[0] + self.gap(last + 1)[0]
        lone = lexeme_at(self.tokens[first].text, 0) if first == last and is_on_one_line else ""
        for parent in ast.walk(ast.parse(self.text)):
            for field, value in ast.iter_fields(parent):
                for node in value if isinstance(value, list) else [value]:
                    if (
                        hasattr(node, "end_lineno")
                        and not isinstance(node, ast.stmt)
                        and self.spans(node, pair)
                        and not self.is_around_parentheses(node)
                    ):
                        return part_named(node, parent, field, lone) or self.part_of_statement(first)
        return self.part_of_statement(first)

    def part_of_statement(self, first: int) -> str:
        word = next((word for word in self.words(first) if word != "async"), "")
        return "the items of `with`" if word == "with" else f"a part of {statement_named(self.words(first))}"

    def spans(self, node: ast.expr, pair: tuple[int, int]) -> bool:
        start, end = (
            self.offset(line, len(self.lines[line - 1].encode()[:column].decode(errors="ignore")))
            for line, column in ((node.lineno, node.col_offset), (node.end_lineno or 1, node.end_col_offset))
        )
        before = self.tokens[pair[0] - 1].end if pair[0] else 0
        after = self.tokens[pair[1] + 1].start if pair[1] + 1 < len(self.tokens) else len(self.text)
        return before <= start <= self.tokens[pair[0]].start and self.tokens[pair[1]].end <= end <= after


def part_named(node: ast.AST, parent: ast.AST, field: str, lone: str) -> str:
    """`lone` names the only token in parentheses that break no line. Empty if its statement must name it."""
    place, kind = f"{type(parent).__name__}.{field}", type(node).__name__
    is_of_a_statement = isinstance(parent, ast.stmt) or re.match(r"withitem|match_case|arg\.", place)
    role = next((name for role, name in ROLES.items() if re.fullmatch(role, place)), "")
    if is_of_a_statement and role:
        return role
    if is_of_a_statement and not isinstance(parent, ast.Expr):
        return LOOSE.get(kind, "")
    return LOOSE.get(kind) or lone or role or "an expression"


def statement_named(words: list[str]) -> str:
    first = next((word for word in words if word != "async"), "")
    is_soft = first in ("match", "case") and ":" in words[-2:]
    if first == "@":
        return "a decorator"
    if is_soft or (keyword.iskeyword(first) and not re.fullmatch("not|await|lambda|yield|[A-Z].*", first)):
        return f"`{first.replace('elif', 'if').replace('from', 'import')}`"
    depth = 0
    for word in words:
        depth += (word in "[{") - (word in "]}")
        if not depth and re.fullmatch(r"[^=!<>:]*=|<<=|>>=", word) and word[0] not in "'\"":
            return "an assignment"
    return "an expression"


def changes_between(before: bytes, after: bytes) -> set[str]:
    """Each completes a sentence whose subject is the tool that wrote `after`."""
    old, new = Layout(before), Layout(after)
    if old.text == new.text:
        return {
            "changes the line ends" if before.count(b"\r") != after.count(b"\r") else "changes the encoding"
        }
    for one, other in zip(
        [*(token.text for token in old.tokens), ""], [*(token.text for token in new.tokens), ""]
    ):
        if lexeme_at(one, 0) != lexeme_at(other, 0):
            return {change_of_tokens(old, new, one, other)}
    changes = {
        respelling(one.text, other.text, len(old.statement_of(index)) == 1)
        for index, (one, other) in enumerate(zip(old.tokens, new.tokens))
        if one.text != other.text
    }
    # Only a statement's first cause counts: parentheses bring line breaks, and those bring commas.
    causes: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for verb, bare, enclosed in (("adds", old, new), ("drops", new, old)):
        for pair in enclosed.pairs - bare.pairs:
            statement = old.statement_of(min(pair[0], len(old.tokens) - 1)).start
            rank = 0 if verb == "adds" else 1
            causes[statement].append((rank, f"{verb} parentheses around {enclosed.enclosed_by(pair)}"))
    for statement, found in causes.items():
        if {rank for rank, _ in found} == {0, 1}:
            found[:] = [(0, f"breaks the lines of {statement_named(old.words(statement))} differently")]
    for index in range(len(old.tokens) + 1):
        (old_inside, old_between), (new_inside, new_between) = old.gap(index), new.gap(index)
        if (index in old.ends) != (index in new.ends):
            what = "`...`" if new.words(index)[-1:] == ["..."] else "a statement"
            changes.add(
                f"moves {what} {'up to the line before' if index in old.ends else 'to a line of its own'}"
            )
        elif old_inside != new_inside:
            causes[old.statement_of(index - 1).start].append(change_inside(old, new, index))
        if index in old.ends and index in new.ends and old_between != new_between:
            changes.update(changes_between_statements(old, new, index))
    for found in causes.values():
        first = [name for rank, name in found if rank == min(found)[0]]
        # One line break more or less moves those after it.
        changes.update(first[:1] if first[0].startswith("breaks") else first)
    return changes or {"changes the layout"}


def change_of_tokens(old: Layout, new: Layout, one: str, other: str) -> str:
    strings = [sum(lexeme_at(token.text, 0) == "a string" for token in side.tokens) for side in (old, new)]
    if strings[0] != strings[1]:
        return "splits a string" if strings[0] < strings[1] else "joins or drops strings"
    return f"writes {coarse(lexeme_at(other, 0))} in place of {coarse(lexeme_at(one, 0))}"


def respelling(one: str, other: str, stands_alone: bool) -> str:
    old, new = (re.fullmatch(r"(?s)(\w*)('''|\"\"\"|'|\")(.*)\2", text) for text in (one, other))
    if not old or not new:
        return f"spells {lexeme_at(one, 0)} differently"
    if old[1] != new[1]:
        return "changes the prefix of a string"
    if old[2] != new[2] and not (stands_alone and len(old[2]) != len(new[2])):
        return "changes the quotes of a string"
    if old[3] != new[3] and old[3].lower() == new[3].lower():
        return "changes the case of an escape in a string"
    if re.search("(?i)[ft]", old[1]):
        return "formats the inside of an f-string differently"
    return "lays out a docstring differently" if stands_alone else "spells a string differently"


def change_inside(old: Layout, new: Layout, index: int) -> tuple[int, str]:
    """With its rank among the changes of one statement."""
    (one, _), (other, _) = old.gap(index), new.gap(index)
    comments = [re.findall("#.*", gap) for gap in (one, other)]
    if len(comments[0]) != len(comments[1]):
        return 3, "moves a comment"
    if one.count("\n") != other.count("\n"):
        following = old.tokens[index].text if index < len(old.tokens) else ""
        if BREAKING.fullmatch(following) and not old.marks[index]:
            return 2, f"breaks a line differently before `{following.replace('else', 'if')}`"
        return 2, f"breaks the lines of {statement_named(old.words(index - 1))} differently"
    if old.commas(index) != new.commas(index):
        verb, place = "adds" if old.commas(index) < new.commas(index) else "drops", "before a comment"
        return 4, f"{verb} a trailing comma{f' {place}' * bool(comments[0])}"
    if comments[0] != comments[1]:
        return 5, "changes the text of a comment"
    if "\n" in one and [line.strip() for line in one.split("\n")] == [
        line.strip() for line in other.split("\n")
    ]:
        return 6, "indents a continued line differently"
    if comments[0]:
        return 5, "changes the spacing before a comment"
    if index in old.ends and not old.marks[index]:
        return 5, "changes the spacing at the end of a line"
    neighbours = [token.text for token in old.tokens[max(index - 1, 0) : index + (index not in old.ends)]]
    marks = [*neighbours, *(mark.text for mark in old.marks[index])]
    # An operator has rules of its own, and its neighbours only happen to be there.
    operators = [mark for mark in marks if re.fullmatch(r"[-+*/%@&|^~<>=!:.]+", mark) and mark != "..."]
    mark = max(
        operators or [mark for mark in marks if keyword.iskeyword(mark) or mark in "()[]{},;"] or [""],
        key=len,
    )
    return 5, f"changes the spacing{f' beside `{mark}`' * bool(mark)}"


def changes_between_statements(old: Layout, new: Layout, index: int) -> Iterator[str]:
    one, other = (
        re.findall(r"((?:[^\S\n]*\n)*)([^\S\n]*)(#.*\n?|[^#]*\Z)", side.gap(index)[1]) for side in (old, new)
    )
    if len(old.comments(index)) != len(new.comments(index)):
        yield "moves a comment"
        return
    for (old_blanks, old_indent, old_text), (new_blanks, new_indent, new_text) in zip(one, other):
        is_comment = old_text.startswith("#")
        if old_blanks.count("\n") != new_blanks.count("\n"):
            amount = "more" if old_blanks.count("\n") < new_blanks.count("\n") else "fewer"
            yield f"leaves {amount} blank lines {place_between(old, index)}"
        elif old_blanks != new_blanks:
            yield "changes what a blank line holds"
        if old_indent != new_indent:
            yield f"indents {'a comment' if is_comment else 'a statement'} differently"
        if is_comment and old_text != new_text:
            yield "changes the text of a comment"
        if not is_comment:
            return


def place_between(layout: Layout, index: int) -> str:
    if index in (0, len(layout.tokens)):
        return f"at the {'end' if index else 'start'} of the file"
    before, after = layout.words(index - 1), layout.words(index)
    is_docstring = [len(words) == 1 and lexeme_at(words[0], 0) == "a string" for words in (before, after)]
    if before[-1] == ":":
        is_documented = is_docstring[1] and statement_named(before) in ("`def`", "`class`")
        return "before a docstring" if is_documented else "at the start of a block"
    if is_docstring[0] and layout.indent_of(index) >= layout.indent_of(index - 1):
        return "after a docstring"
    if statement_named(after) in ("a decorator", "`def`", "`class`"):
        return "before a definition"
    if layout.indent_of(index) < layout.indent_of(index - 1) or before[-2:] == [":", "..."]:
        return "after a block"
    if statement_named(before) == "`import`":
        return "after an import"
    return "beside a comment" if layout.comments(index) else "between statements"
