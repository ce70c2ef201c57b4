#!/usr/bin/env python
"""Django's command-line utility."""

from explorer.cli import manage

if __name__ == "__main__":
    manage()
