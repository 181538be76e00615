"""The dashboard: navigation, and the controls that all pages share."""

import streamlit as st

from data.errors import InputError, explain
from pages.shared import navigation, state, widgets
from pages.shared.exposure import stay_offline

stay_offline()
page = navigation.start()
try:
    state.sidebar()
    page.run()
except (InputError, OSError) as error:
    st.error(widgets.escaped(explain(error)), title="This page cannot be shown")
