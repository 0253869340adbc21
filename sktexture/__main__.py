"""Run the command as `python -m sktexture`."""

import sys

from sktexture.cli import main

if __name__ == "__main__":
    sys.exit(main())
