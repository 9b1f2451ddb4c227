"""The `casesmith` command."""

import signal
import sys

from casesmith import _native


def main() -> int:
    # Python's own handler would only act once the command had returned.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(sys.argv, sys.executable or None)


if __name__ == "__main__":
    sys.exit(main())
