"""python -m bench.publish RESULTS.json...: writes the table and chart of docs/performance.md."""

import json
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

_PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
_TABLE = re.compile(r"^\| Work \|.*?\n\n", re.MULTILINE | re.DOTALL)

# The operators that share a row of the table. The first match counts.
_KINDS = {
    "Convolution and its gradients": "Convolution.*",
    "Attention and its gradient": ".*Attention.*",
    "Quantised and grouped products": "WeightQuant.*|QuantMatmul.*|GroupedMatmul.*",
    "Mm, Addmm": "Mm|Addmm",
    "Add, Cast": "Add|Cast",
    "Norms, softmax, pooling, losses, AdamW": r"\w*(Norm|Softmax|Pool|Loss|Adam|Cumsum|Reduce)\w*",
}

Groups = dict[str, dict[str, float]]  # the ratio of each row of each kind of work


def _read(paths: list[str]) -> Groups:
    groups: Groups = defaultdict(dict)
    for path in paths:
        found = json.loads(Path(path).read_text())
        for row in found["rows"]:
            operator, label = row["operator"], row["label"]
            kinds = [kind for kind, names in _KINDS.items() if re.fullmatch(names, operator)]
            if kinds:
                operator, label = kinds[0], f"{operator} {label}"
            groups[operator][label] = row["ratio"]
    return groups


def _table(groups: Groups) -> str:
    lines = ["| Work | Rows | Geometric mean | Best | Worst | The worst row |", "|---" * 6 + "|"]
    for name, rows in groups.items():
        worst = min(rows, key=rows.__getitem__)
        ratios = statistics.geometric_mean(rows.values()), max(rows.values()), rows[worst]
        cells = " | ".join(f"{ratio:.2f}x" for ratio in ratios)
        lines.append(f"| {name} | {len(rows)} | {cells} | {worst} |")
    return "\n".join(lines) + "\n\n"


def _draw(groups: Groups, path: Path) -> None:
    figure = Figure(figsize=(8, 1.2 + 0.22 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for name, rows in groups.items():
        colours = ["#2a7f62" if ratio >= 1 else "#d98c3f" for ratio in rows.values()]
        axes.scatter(list(rows.values()), [name] * len(rows), c=colours, s=16, alpha=0.75)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Speed against the peer's fastest route; a dot for each row")
    axes.set_ylim(len(groups), -1)
    axes.tick_params(labelsize=8)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    results = _read(sys.argv[1:])
    _PAGE.write_text(_TABLE.sub(lambda _: _table(results), _PAGE.read_text(), count=1))
    _draw(results, _PAGE.with_suffix(".png"))
