"""Derives casesmith-readable's English from SCOWL, as Debian's `scowl` package installs it.

Usage: python3 scripts/derive_words.py

Each line of the result holds the words of one rank and length. Rank 0 is `plain-words.txt`; ranks 1 to 3
are SCOWL's sizes 10, 20 and 35, from the commonest words to rarer ones.
"""

import re
import sys
from itertools import groupby
from pathlib import Path

SCOWL = Path("/usr/share/dict/scowl")
NOTICE = Path("/usr/share/doc/scowl/copyright")
DATA = Path(__file__).resolve().parents[1] / "crates/casesmith-readable/data"
# Rare words only help where ties leave little choice, which is in short strings.
LENGTHS_BY_SIZE = {10: range(2, 13), 20: range(2, 13), 35: range(2, 6)}
ENDINGS = "(|s|es|d|ed|r|rs|er|ers|y|ly|ing|ings|ish|ist|ists|ism|ic|ity|ous|al)"


def listed(name: str) -> list[str]:
    return re.sub("#.*", "", (DATA / name).read_text()).split()


def pattern(entry: str) -> str:
    """The words that an entry of `left-out-words.txt` stands for."""
    word = entry.rstrip("*+")
    if entry.endswith("*"):
        return f"{word}.*"
    if entry.endswith("+"):
        return f"({word}|{word}{word[-1]}(?=[eiy])|{word.removesuffix('e')}(?=i)){ENDINGS}"
    return word


def scowl(size: int) -> set[str]:
    files = (SCOWL / f"{spelling}-words.{size}" for spelling in ("english", "american"))
    words = {word for file in files for word in file.read_text("utf-8", errors="replace").split()}
    return {word for word in words if re.fullmatch("[a-z]+", word)}


def main() -> None:
    if not SCOWL.is_dir():
        sys.exit(f"{SCOWL} is missing: install Debian's scowl package")
    left_out = re.compile("|".join(map(pattern, listed("left-out-words.txt"))))
    sizes = {size: {word for word in scowl(size) if not left_out.fullmatch(word)} for size in LENGTHS_BY_SIZE}
    plain = set(listed("plain-words.txt"))
    if unknown := plain.difference(*sizes.values()):
        sys.exit(f"plain words that are left out, or that SCOWL doesn't have: {sorted(unknown)}")
    ranks = [plain]
    for size, lengths in LENGTHS_BY_SIZE.items():
        ranks.append({word for word in sizes[size] if len(word) in lengths}.difference(*ranks))
    lines = [
        f"{rank} {' '.join(same_length)}\n"
        for rank, words in enumerate(ranks)
        for _, same_length in groupby(sorted(sorted(words), key=len), len)
    ]
    (DATA / "english.txt").write_text("".join(lines))
    (DATA / "SCOWL-NOTICE").write_bytes(NOTICE.read_bytes())


if __name__ == "__main__":
    main()
