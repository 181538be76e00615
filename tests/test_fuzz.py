"""A short, seeded run of the fuzzer."""

from benchmarks.fuzz import fuzz, targets


def test_damaged_files_are_read_or_refused(tmp_path):
    found = {
        name: fuzz(target, lambda tries: tries < 60)[1]
        for name, target in targets(tmp_path).items()
    }
    assert {name: failures for name, failures in found.items() if failures} == {}
