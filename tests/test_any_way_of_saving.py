"""One study, saved in many ordinary ways, gives the clean result or a refusal, never another."""

import gzip
import os
import random

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from streamcut.data.errors import InputError
from tests.support.reading import (
    CLASSES,
    COUNT,
    IDS,
    LABELS,
    NAMES,
    SUBJECTS,
    A,
    B,
    expected,
    result,
)

TRIES = int(os.environ.get("STREAMCUT_TRIES", "120"))
FOLDERS = ["", "seed=1/", "lr=0.5/run 2/", "[final]/"]
HEADINGS = {
    "id": ["id", "ID", "Sample ID", "video_name", "File", "Recording", "names", "utterance"],
    "label": ["label", "Label", "y_true", "target", "Class", "ground truth", "action", "labels"],
    "subject": ["subject", "Participant", "signer_id", "Person", "athlete", "subjects"],
}
CLASS_HEADINGS = [
    lambda: [f"logit_{c}" for c in range(CLASSES)],
    lambda: [f"Class {c + 1}" for c in range(CLASSES)],
    lambda: [f"V{c + 1}" for c in range(CLASSES)],
    lambda: list(range(CLASSES)),
    lambda: NAMES,
    lambda: [f"prob_{name.replace(' ', '_')}" for name in NAMES],
    lambda: [name.title() for name in NAMES],
]


class Saver:
    """One person's habits. Their files share only ids, labels and a score space."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.ids = rng.choice([IDS, np.arange(COUNT) * 3 + 1000, np.char.add("d/", IDS)])
        self.by_name, self.probabilities = rng.random() < 0.2, rng.random() < 0.4
        self.labels = np.array(NAMES)[LABELS] if self.by_name else LABELS
        self.subjects = rng.choice(
            [SUBJECTS, SUBJECTS * 1.0, np.char.add("P", SUBJECTS.astype(str))]
        )
        self.has_ids, self.own_labels = rng.random() < 0.7, rng.random() < 0.4
        self.folder = rng.choice(FOLDERS)

    def chance(self, share):
        return self.rng.random() < share

    def rows(self):
        rows = list(range(COUNT))
        if self.has_ids and self.chance(0.5):
            self.rng.shuffle(rows)
        return np.array(rows)

    def sides(self, with_labels):
        values = {"id": self.ids} if self.has_ids else {}
        values |= {"label": self.labels, "subject": self.subjects} if with_labels else {}
        return {self.rng.choice(HEADINGS[role]): column for role, column in values.items()}

    def extras(self, scores):
        noise = np.random.default_rng(self.rng.randrange(99)).random(COUNT)
        choices = {
            "confidence": softmax(scores, axis=1).max(1),
            "pred": scores.argmax(1),
            "correct": scores.argmax(1) == LABELS,
            "loss": noise * 3,
            "sureness": scores.max(1),
            "model": "v2",
            "split": "test",
            "fold": np.arange(COUNT) % 3,
            "num_frames": (noise * 50).astype(int),
            "seed": 0,
        }
        names = self.rng.sample(sorted(choices), self.rng.choice([0, 0, 1, 2, 3]))
        return {name: np.broadcast_to(choices[name], COUNT) for name in names}

    def text(self, name, table, headless):
        if self.chance(0.15) and all(isinstance(heading, str) for heading in table):
            return f"{name}.parquet", table
        separator, decimal = self.rng.choice([(",", "."), (",", "."), (";", ","), ("\t", ".")])
        text = table.to_csv(
            sep=separator,
            decimal=decimal,
            index=self.chance(0.3),
            header=not headless,
            lineterminator=self.rng.choice(["\n", "\r\n"]),
        )
        text = self.rng.choice(["", "", "\ufeff", "Results of the test set\n\n"]) + text
        if self.chance(0.1):
            return f"{name}.csv.gz", gzip.compress(text.encode())
        return f"{name}.{'tsv' if separator == chr(9) else 'csv'}", text

    def table(self, name, columns, rows):
        table = pd.DataFrame(columns).iloc[rows]
        table = table.reset_index(drop=True) if self.chance(0.5) else table
        headless = self.chance(0.1)
        if not headless and self.chance(0.3):
            order = self.rng.choice([sorted(table, key=str), list(table)[-2:] + list(table)[:-2]])
            table = table[order]
        return self.text(name, table, headless)

    def scores(self, name, logits):
        name, rows = self.folder + name, self.rows()
        scores = softmax(logits, axis=1) if self.probabilities else logits
        sides = self.sides(self.own_labels)
        kind = self.rng.choice(["table"] * 5 + ["named", "named", "records", "bare"])
        if kind == "table":
            classes = dict(zip(self.rng.choice(CLASS_HEADINGS)(), scores.T, strict=True))
            return self.table(name, sides | classes | self.extras(logits), rows)
        key = self.rng.choice(["logits", "scores", "predictions", "y_pred", "outputs"])
        fields = {k: v[rows] for k, v in (sides | {key: scores} | self.extras(logits)).items()}
        if kind == "named":
            return f"{name}.{self.rng.choice(['npz', 'pkl'])}", fields
        if kind == "records" or self.own_labels:
            return f"{name}.pkl", [{k: v[i] for k, v in fields.items()} for i in range(COUNT)]
        if self.has_ids:
            return f"{name}.pkl", dict(zip(self.ids[rows].tolist(), scores[rows], strict=True))
        batches = np.split(scores, range(64, COUNT, 64))
        forms = [("npy", scores), ("pkl", batches), ("pt", torch.from_numpy(scores))]
        suffix, content = self.rng.choice(forms)
        return f"{name}.{suffix}", content

    def files(self):
        files = {"a": self.scores("a", A), "b": self.scores("b", B), "labels": None}
        if not self.own_labels or self.chance(0.2):
            columns = self.sides(True) | (self.extras(A) if self.chance(0.2) else {})
            files["labels"] = self.table(self.folder + "labels", columns, self.rows())
        return files | ({"class_names": NAMES} if self.by_name or self.chance(0.2) else {})


def test_every_way_gives_the_clean_result_or_a_refusal(tmp_path):
    refusals, misread = {}, []
    for seed in range(TRIES):
        saver = Saver(seed)
        a, b = (softmax(s, axis=1) for s in (A, B)) if saver.probabilities else (A, B)
        try:
            if result(tmp_path / str(seed), **saver.files()) != expected(a, b):
                misread.append(seed)
        except InputError as error:
            refusals[seed] = str(error).replace(str(tmp_path), "")
    assert misread == []
    assert len(refusals) < 0.2 * TRIES, "\n".join(refusals.values())
    assert not [message for message in refusals.values() if "cannot be read" in message]
