"""`python -m hotspotdb` runs the program, for where pip's `bin` folder is not on the PATH."""

import os
import sys

from ._program import find_program

if __name__ == "__main__":
    os.execv(find_program(), ["hotspotdb", *sys.argv[1:]])
