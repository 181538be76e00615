"""The browser and the servers that all these tests share."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import streamcut
from tests.browser.steps import AWKWARD
from tests.conftest import edited, require
from tests.support import driving
from tests.support.driving import errors_on, serving, settle
from tests.support.files import write_scores

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    require(driving.CHROMIUM, "needs Chromium on the PATH, or in $CHROMIUM")
    with driving.chromium(*driving.THRIFTY) as launched:
        yield launched


@pytest.fixture(scope="package")
def stocked(tmp_path_factory, trained_once):
    """A workspace with the studies `clips`, `scores` and `awkward`, whose texts are markup."""
    root = tmp_path_factory.mktemp("served")
    workspace = shutil.copytree(trained_once[0].parent / "workspace", root / "workspace")
    awkward = write_scores(root / "awkward", samples=300, seed=1)
    names = json.dumps([f"{AWKWARD}{index}" for index in range(8)])
    edited(
        awkward,
        "[scores]",
        f"description = {json.dumps(AWKWARD)}\n[samples]\nclass_names = {names}\n[scores]",
    )
    streamcut.run(awkward, workspace, settings={"name": "awkward"})
    top1 = {"name": "top1", "metric": "accuracy", "margin_pp": -1.5}
    streamcut.run(write_scores(root / "scores"), workspace, settings={"protocol.endpoints": [top1]})
    return workspace


@pytest.fixture(scope="package")
def server(stocked):
    with serving(stocked) as running:
        yield running


@pytest.fixture(scope="package")
def scratch_workspace(tmp_path_factory):
    """For tests that add, change or remove studies, each under names of its own."""
    return tmp_path_factory.mktemp("scratch") / "workspace"


@pytest.fixture
def in_scratch(cli, scratch_workspace):
    """A command on that workspace, which must succeed."""

    def run(*arguments):
        finished = cli(*arguments, "--workspace", scratch_workspace)
        assert finished.code == 0, finished.err
        return finished

    return run


@pytest.fixture(scope="package")
def scratch_server(scratch_workspace):
    with serving(scratch_workspace) as running:
        yield running


@pytest.fixture(scope="package")
def window(browser):
    """Its tabs share a cache, so the dashboard's scripts load once. Each is a new session."""
    # Animations would be drawn for as long as a busy machine keeps the page waiting.
    context = browser.new_context(viewport={"width": 1440, "height": 1400}, reduced_motion="reduce")
    keeper = context.new_page()  # holds the site's process, with the scripts that it has compiled
    keeper.route("**", lambda route: route.fulfill(content_type="text/html", body=""))
    keeper.goto("http://127.0.0.1/")
    return context


@pytest.fixture
def visit(window):
    """Opens an address in a new tab. No page may fail or contact another host."""
    pages, requested = [], []

    def open_page(url):
        page = window.new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.goto(url)
        pages.append(page)
        if not url.startswith("file"):
            settle(page)
        return page

    yield open_page
    errors = [error for page in pages for error in errors_on(page)]
    for page in window.pages[1:]:
        page.close()
    assert errors == []
    assert {
        url
        for url in requested
        if not re.match(r"data:|blob:|file:|http://127\.0\.0\.1:\d{4,}/", url)
    } == set()
