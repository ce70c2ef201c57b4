"""The process that renders what might be slow: a line of JSON in, a line of JSON out."""

import faulthandler
import json
import signal
import sys

from explorer.web.markdown.parser import to_html


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for line in sys.stdin.buffer:
        text, typeset, seconds = json.loads(line)
        # This watchdog needs no GIL, so it ends the process in the middle of a regular expression,
        # on every system, and even if the server is gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        html = to_html(text, typeset=typeset)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(html), flush=True)


if __name__ == "__main__":
    main()
