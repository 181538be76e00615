"""Sizes past which input is refused. docs/workspace.md lists them."""

from zipfile import ZipFile

from streamcut.data.errors import InputError

SAMPLES = 5_000_000
CLASSES = 10_000
STREAMS = 64
LEVELS_IN_TURN = 1_000  # of the group in an endpoint's `each`
SEEDS = 100
SCORES = 1_000_000_000  # samples x classes in one stream
FRAMES = 20_000
JOINTS = 600
REPLICATES = 100_000
PLANNED_MEASURES = 200  # endpoints, each level of one counted
PLANNED_SIZES = 30  # numbers of clusters, or of samples, in one plan
NOTE_CHARACTERS = 10_000
STUDY_BYTES = 4 * 2**20
TABLE_BYTES = 2 * 2**30
SCORE_FILE_BYTES = 8 * 2**30
CLIP_BYTES = 256 * 2**20
ONNX_BYTES = 2_000_000_000  # with external data; protobuf ends at 2 GiB
ONNX_OPERATORS = 1_000_000
ONNX_INPUT_VALUES = 500_000_000
ARCHIVE_BYTES = 256 * 2**30  # unpacked


def enforce(what: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise InputError(
            f"{amount:,} {what} is past the limit of {limit:,}. Use less, or split it."
        )


def enforce_unpacked(archive: ZipFile, limit: int) -> None:
    enforce("bytes unpacked", sum(member.file_size for member in archive.infolist()), limit)


def enforce_scores(samples: int, classes: int) -> None:
    enforce("samples", samples, SAMPLES)
    enforce("classes", classes, CLASSES)
    enforce("scores in one stream", samples * classes, SCORES)
