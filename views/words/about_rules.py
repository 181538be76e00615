"""Sentences on a result that was written under other rules."""

from streamcut.data.store.judgement import Judgement, Verdict
from streamcut.queries.rules import RELEASE_0_2, TODAY
from streamcut.views.words import VERDICTS


def as_written(written: Judgement, today: Verdict) -> str:
    then, now = VERDICTS[written.verdict].lower(), VERDICTS[today].lower()
    if written.rules == TODAY.release:
        return (
            f"The bundle records the result below ({then}) under today's rules. Go by the one "
            f"above ({now}), which follows from its scores and this workspace's timings."
        )
    changes = (
        " Since then the cautious bound allows for skew, macro-F1 leaves out classes without a "
        "test sample, and a Quick timing decides nothing."
        if written.rules == RELEASE_0_2.release
        else ""
    )
    return (
        f"Today's rules give the result above: {now}. The bundle was written under those of "
        f"Streamcut {written.rules}, which give the result below: {then}.{changes}"
    )
