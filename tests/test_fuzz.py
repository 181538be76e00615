"""A short, seeded run of the fuzzer."""

from tests.stress.fuzz import fuzz, targets


def test_damaged_files_are_read_or_refused(tmp_path):
    failures_by_parser = {
        name: fuzz(target, lambda tries: tries < 60)[1]
        for name, target in targets(tmp_path).items()
    }
    assert {name: failures for name, failures in failures_by_parser.items() if failures} == {}


def test_a_pickle_with_a_huge_memo_index_is_refused(refused, tmp_path):
    (path := tmp_path / "a.pkl").write_bytes(b"\x80\x03}r\xff\xff\xff\x7f.")
    assert "a.pkl: is damaged" in refused("compare", path, f"b={path}", "--drop", "b")
