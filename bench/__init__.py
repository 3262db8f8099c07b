"""Times Foothill beside its peers. `make bench` runs it; docs/performance.md has the method."""

import sys
from pathlib import Path

# The test records are rows too.
sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
