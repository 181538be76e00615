"""The one network call that Streamcut makes, and only when asked: fetching UTD-MHAD."""

from pathlib import Path

import pooch

from streamcut.data.clips.formats.base import DatasetRequest
from streamcut.data.clips.formats.utd_mhad import URL
from streamcut.data.clips.store import index_clips
from streamcut.data.errors import InputError
from streamcut.data.files import staged

CLIPS = 861


def download_utd_mhad(target: Path, url: str | None = None) -> Path:
    """The provider publishes no hash, so the download is checked by reading it."""
    url = url or URL
    if target.exists():
        return target
    with staged(target) as partial:
        try:
            pooch.HTTPDownloader(timeout=60)(url, str(partial), None)
            clip_count = len(
                index_clips(
                    DatasetRequest(format="utd-mhad", paths=(partial,)), lambda _: None
                ).samples
            )
        except (OSError, InputError) as error:
            cause = str(error).replace(str(partial), "the download")
            raise InputError(
                f"{url}: no data set was fetched ({cause}). Fetch it yourself and pass --data."
            ) from None
        if clip_count != CLIPS:
            raise InputError(f"{url}: holds {clip_count} readable clips, not {CLIPS}. Try again.")
    return target
