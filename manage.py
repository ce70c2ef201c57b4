#!/usr/bin/env python
"""Django's command-line utility."""

import sys

from django.core.management import execute_from_command_line

from explorer.common.startup import configure

if __name__ == "__main__":
    configure()
    execute_from_command_line(sys.argv)
