import foothill
from harness.records import all_records


def test_every_operator_has_a_record():
    assert {record.tested for record in all_records()} == set(dir(foothill.ops))
