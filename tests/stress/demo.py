"""The demo at its real size: its streams must learn, disagree, and leave a saving to find.

python -m tests.stress.demo
"""

import tempfile
from pathlib import Path

from tests.support.driving import command


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder) / "workspace"
        finished = command(workspace, "demo", "--no-serve")
        assert finished.code == 0, finished.err
        cut, found = (command(workspace, "gate", n, "--json").json for n in ("demo", "demo-search"))
    assert cut["endpoints"][0]["reference"] > 0.85
    assert cut["paired"]["changed"] > 5
    assert found["verdict"] == "met" and found["cost"]["saving"] > 0.4
    print(finished.out)


if __name__ == "__main__":
    main()
