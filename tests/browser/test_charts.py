"""What the charts draw."""

import numpy as np
from playwright.sync_api import expect


def test_the_confusion_chart_has_no_empty_row_or_column(
    visit, scratch_server, in_scratch, tmp_path
):
    # The five largest changes fill the columns, so class 1's only change is cut off.
    new_errors = {(0, 2): 7, (0, 3): 6, (0, 4): 5, (0, 5): 4, (0, 6): 3, (1, 7): 2, (8, 2): 1}
    true, predicted = np.repeat(list(new_errors), list(new_errors.values()), axis=0).T
    right = np.arange(180) % 9
    labels = np.concatenate([true, right])
    for name, says in {"old": labels, "new": np.concatenate([predicted, right])}.items():
        logits = np.eye(9)[says] * (9 if name == "old" else 3) - 1
        np.savez(tmp_path / name, logits=logits, labels=labels, sample_ids=np.arange(len(labels)))
    files = tmp_path.glob("*.npz")
    in_scratch("compare", *files, "--drop", "old", "--name", "confused")
    page = visit(f"{scratch_server.url}/decisions?study=confused&view=Confusion+difference&top=5")
    expect(page.locator(".textpoint")).to_have_text(["+7", "+6", "+5", "+4", "+3", "+1"])
    for axis, classes in (("y", "08"), ("x", "23456")):
        assert [tick[-1] for tick in page.locator(f".{axis}tick").all_text_contents()] == [*classes]
