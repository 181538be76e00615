"""Tells when a network is an earlier one under a new key.

A key is a digest of what made a network, so a copied checkpoint or an edit without effect gives
another. Only the scores show that nothing has changed.
"""

from duckdb import DuckDBPyConnection as Connection

from streamcut.data.files import digest
from streamcut.data.store.looks import runs_with_same_scores
from streamcut.data.store.records import Study
from streamcut.data.store.writes import first_networks

_FIRST_OF_ITS_KIND = """
    select first_network from networks
    where test_set in (from sharing_samples($test_set))
    and (network = $network or shape = $shape and list_contains($runs::varchar[], run))
    order by arrival limit 1
"""


def add_networks(connection: Connection, study: Study) -> None:
    """Call once the study's runs are marked."""
    for stream in study.streams.values():
        card, network, run = stream.card, stream.network_key, stream.runs[0]
        if card is None or not stream.checkpoints or network in first_networks(connection, study):
            continue
        # A cheaper network may give almost the same scores, and has a timing of its own.
        shape = digest(*card.workload, stream.precision)
        identity = {"test_set": study.test_set, "network": network, "shape": shape}
        runs = sorted({run, *runs_with_same_scores(connection, study, run)})
        earlier = connection.execute(_FIRST_OF_ITS_KIND, identity | {"runs": runs}).fetchone()
        row = [study.test_set, network, shape, run, earlier[0] if earlier else network]
        connection.execute("insert into networks select ?, ?, ?, ?, ?, count(*) from networks", row)
