"""The `pathgate` command."""

import signal
import sys

from pathgate._native import run_command


def main() -> None:
    # Python's handler only sets a flag, which nothing reads while the command runs.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(["pathgate", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
