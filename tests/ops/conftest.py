"""Collects each record's checks as tests named <operator>-<check>."""

from pathlib import Path

import pytest
import torch

from harness import checks, memory, records

torch.set_num_threads(1)  # The references are small, and idle OpenMP threads spin.
memory.keep_freed_memory()

QUICK = Path(__file__).with_name("quick.txt").read_text().partition("\n")[2].split()


class RecordFile(pytest.Module):
    def collect(self):
        records.declared.clear()
        yield from super().collect()
        quick, guest = self.config.getoption("quick"), self.config.getoption("guest")
        for record in records.declared:
            if quick and record.tested not in QUICK:
                continue
            # The dtype often chooses the primitive, and these few records must reach them all.
            for name, check in checks.checks_of(record, guest, sweeps_each_dtype=quick):
                test = pytest.Function.from_parent(
                    self, name=f"{record.tested}-{name}", callobj=check
                )
                if name == "cuda":
                    test.add_marker(pytest.mark.cuda)
                yield test


def pytest_pycollect_makemodule(module_path, parent):
    return RecordFile.from_parent(parent, path=module_path)
