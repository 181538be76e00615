"""The form for a bundle."""

import re

import streamlit as st

from streamcut.data.errors import InputError
from streamcut.library.uploads import BundleOptions, Request
from streamcut.pages.shared import typed
from streamcut.pages.shared.uploading.form import FIELD_PIXELS, Form


def ask_bundle(form: Form) -> Request | None:
    """None while a field is at fault."""
    with (place := st.container(gap="xsmall")):
        files = form.some_files("Bundle", "bundle", [".zip"])
    if not files:
        form.refuse(place, "Bundle", "Add its zip file.", at_once=False)
    with st.container(horizontal=True):
        name = form.parsed("Study name", "bundle_name", typed.name, placeholder="The bundle's own")
        seal = form.parsed(
            "Seal (optional)",
            "seal",
            _seal,
            width=3 * FIELD_PIXELS,
            help="The one that its author published. A bundle with any other content is refused.",
        )
    if form.faulty:
        return None
    return Request(files=tuple(files), bundle=BundleOptions(name=name, seal=seal))


def _seal(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", seal := "".join(text.lower().split())):
        raise InputError("A seal has 64 characters: digits, and a to f. Paste all of it.")
    return seal
