"""Collects each record's checks as tests named <operator>-<check>."""

import pytest
import torch

from harness import checks, memory, records

torch.set_num_threads(1)  # The references are small, and idle OpenMP threads spin.
memory.keep_freed_memory()


class RecordFile(pytest.Module):
    def collect(self):
        records.declared.clear()
        yield from super().collect()
        for record in records.declared:
            for name, check in checks.checks_of(record):
                test = pytest.Function.from_parent(
                    self, name=f"{record.tested}-{name}", callobj=check
                )
                if name == "cuda":
                    test.add_marker(pytest.mark.cuda)
                yield test


def pytest_pycollect_makemodule(module_path, parent):
    return RecordFile.from_parent(parent, path=module_path)
