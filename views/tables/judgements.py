"""A bundle's result as it was written."""

import pandas as pd

from streamcut.data.store.judgement import Judgement
from streamcut.views import words
from streamcut.views.tables import Table, percent


def as_written(judgement: Judgement) -> Table:
    endpoints = judgement.endpoints
    columns = {
        "Endpoint": [e.name for e in endpoints],
        "Reference (%)": percent([e.reference for e in endpoints]),
        "Candidate (%)": percent([e.candidate for e in endpoints]),
        "Difference (pp)": percent([e.delta for e in endpoints]),
        "Bootstrap bound (pp)": percent([e.bootstrap_bound for e in endpoints]),
        "Cautious bound (pp)": percent([e.cautious_bound for e in endpoints]),
        "Verdict": [words.VERDICTS[e.verdict] for e in endpoints],
    }
    return Table(
        name="as-written", title="As the bundle was written", frame=pd.DataFrame(columns), digits=4
    )
