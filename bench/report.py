"""The results as a table and as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

HEADER = (
    "| Operator | Case | Foothill | Best peer | Ratio | Share of limit | Target |\n"
    "|---|---|---:|---|---:|---:|---|"
)


@dataclass(frozen=True)
class Result:
    operator: str
    label: str
    seconds: float
    peer_seconds: Mapping[str, float]
    target: float = 1
    limit: str = ""
    share: float = 0
    share_target: float = 0

    @property
    def best_peer(self) -> str:
        return min(self.peer_seconds, key=self.peer_seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peer_seconds[self.best_peer] / self.seconds

    @property
    def meets_target(self) -> bool:
        return self.ratio >= self.target and self.share >= self.share_target


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def table_row(result: Result) -> str:
    target = f"{result.target:g}x" + (f", {result.share_target:.0%}" if result.share_target else "")
    cells = (
        result.operator,
        result.label,
        duration(result.seconds),
        f"{duration(result.peer_seconds[result.best_peer])} ({result.best_peer})",
        f"{result.ratio:.2f}x",
        f"{result.share:.0%} {result.limit}" if result.share else "",
        target if result.meets_target else f"{target} **missed**",
    )
    return f"| {' | '.join(cells)} |"


def write_json(path: Path, setting: Mapping[str, object], results: Sequence[Result]) -> None:
    rows = [asdict(result) | {"ratio": result.ratio} for result in results]
    path.write_text(json.dumps({**setting, "rows": rows}, indent=1) + "\n")
