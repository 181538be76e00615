"""The dashboard: navigation, and the controls that all pages share."""

import streamlit as st

from streamcut.data.errors import InputError, explain
from streamcut.pages.shared import link, navigation, notes, state, widgets
from streamcut.pages.shared.exposure import stay_offline

stay_offline()
page = navigation.start()
link.begin(page.url_path)
menu = st.sidebar.container(gap=None, key="menu")
try:
    try:
        with st.container():
            notes.show_unsaved()
        state.sidebar()
    finally:
        with menu:  # its links name the study, so it is drawn after that is settled
            navigation.menu()
    page.run()
except (InputError, OSError) as error:
    st.error(widgets.escaped(explain(error)), title="This page cannot be shown")
    link.finish(complete=False)
else:
    link.finish()
