"""The script that the standalone app runs."""

import sys

from knngui.__main__ import main

sys.exit(main())
