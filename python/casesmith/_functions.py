"""The parts of the API that need no Hypothesis."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING, AnyStr, Literal

from casesmith import _native
from casesmith._gate import GatedGenerator, generator_for
from casesmith._options import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOST_ATTEMPTS = 200


def features() -> list[str]:
    """The names that `with_features` and `without_features` take."""
    return _native.feature_names()


def generate(seed: int, **options: Unpack[Options]) -> str:
    """The program for `seed`: the first that `casesmith py gen --seed` writes with the same options.

    Never run it unless `kind="runnable"`.
    """
    if not isinstance(seed, int) or isinstance(seed, bool):
        raise TypeError(f"seed={seed!r} must be an integer; for bytes, call from_bytes()")
    if not 0 <= seed < 2**64:
        raise ValueError(f"seed={seed!r} is out of range: give 0 to 2**64 - 1, such as seed % 2**64")
    return _first_that_passes(generator_for(options), seed)


def from_bytes(data: bytes | bytearray | memoryview, **options: Unpack[Options]) -> str:
    """The program that a fuzzer's `data` decides. Any data gives one, and no data gives the simplest.

    Never run it unless `kind="runnable"`.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"data must be bytes, not {type(data).__name__}; for a seed, call generate()")
    generator = generator_for(options)
    text = generator.native.decode(bytes(data))
    if generator.passes(text):
        return text
    return _first_that_passes(generator, int.from_bytes(hashlib.sha256(data).digest()[:8], "big"))


def _first_that_passes(generator: GatedGenerator, seed: int) -> str:
    for attempt in range(MOST_ATTEMPTS):
        text = generator.native.seeded(seed, attempt)
        if generator.passes(text):
            return text
    raise ValueError(
        f"{MOST_ATTEMPTS} candidates in a row did not pass the compile() gate; the last was {text!r}. "
        "If the grammar is not this Python's, pass verify=False"
    )


def reduce(
    source: AnyStr,
    is_interesting: Callable[[AnyStr], object],
    *,
    names: Literal["words", "letters"] = "words",
) -> AnyStr:
    """Shrinks `source` while `is_interesting` stays true of it, and keeps the layout that this needs.

    Candidates need not be valid Python. An exception from `is_interesting` ends the reduction.
    """
    if not isinstance(source, str | bytes):
        raise TypeError(f"source must be the program's str or bytes, not {type(source).__name__}")
    if not callable(is_interesting):
        raise TypeError(f"is_interesting={is_interesting!r} must be a function that takes a candidate")
    if names not in ("words", "letters"):
        raise ValueError(f"names={names!r} must be 'words' or 'letters'")
    if not is_interesting(source):
        raise ValueError("the source is not interesting to begin with: is_interesting(source) must be true")
    letters = names == "letters"
    if isinstance(source, bytes):
        return _native.reduce(source, is_interesting, letters)

    def is_interesting_text(candidate: bytes) -> object:
        try:
            text = candidate.decode(errors="surrogatepass")
        except UnicodeDecodeError:
            return False
        return is_interesting(text)

    encoded = source.encode(errors="surrogatepass")
    return _native.reduce(encoded, is_interesting_text, letters).decode(errors="surrogatepass")
