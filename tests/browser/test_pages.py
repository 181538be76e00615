"""Every page, the ways between them, and the server."""

import http.client
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from streamcut.data.errors import InputError
from streamcut.data.store.bundle import read_bundle
from streamcut.data.store.workspace import Workspace
from streamcut.pages.shared import actions
from tests.browser.steps import (
    AWKWARD,
    arrive_at,
    choose,
    expect_address,
    go_to,
    pick_row,
    turn_to,
    verdict,
)
from tests.browser.test_upload import read, store
from tests.conftest import query
from tests.stress.load import run_load
from tests.support import driving
from tests.support.driving import errors_on, serving, settle
from tests.support.files import STREAMS, write_scores

PAGES = (
    "",
    "search",
    "decisions",
    "classes",
    "setups",
    "latency",
    "frames",
    "robustness",
    "plan",
    "clips",
    "explore",
    "studies",
    "upload",
)
VIEWS = (
    "decisions?view=Confusion+difference",
    "decisions?view=Flip+rates",
    "robustness?cluster=(each+sample)",
)
VIEWS += ("explore?explore=Weights&weight.joint=1e-9&weight.bone=0",)
VIEWS += tuple(f"explore?explore={view}" for view in ("Weights", "Calibration", "Seeds"))


def test_a_margin_moves_the_verdict_and_resets(visit, server, stocked, cli):
    top1 = cli("gate", "scores", "--json", "--workspace", stocked).json["endpoints"][0]
    assert (top1["bootstrap_bound"], top1["cautious_bound"]) == pytest.approx(
        (-0.011281, -0.014235), abs=1e-6
    )
    page = visit(server.url)
    expect_address(page, study="scores", version="1")
    expect(verdict(page)).to_contain_text("MetDropping bone_motion")
    slider = page.get_by_role("slider").first
    for _ in range(6):  # from -1.5 to -1.2 pp
        slider.press("ArrowRight")
    expect(verdict(page)).to_contain_text("What-if: inconclusive")
    slider.press("End")
    expect(verdict(page)).to_contain_text("What-if: not met")
    expect(page.get_by_text("The study's own verdict is: met")).to_be_visible()
    expect_address(page, study="scores", **{"margin.top1": "0"})
    expect(verdict(visit(page.url))).to_contain_text("What-if: not met")
    expect(verdict(visit(f"{server.url}/?study=scores"))).not_to_contain_text("What-if")
    page.get_by_role("button", name="Reset margins").click()
    expect(verdict(page)).not_to_contain_text("What-if")
    expect_address(page, study="scores")


def test_what_ifs_do_not_follow_to_another_study(visit, server):
    page = visit(f"{server.url}/?study=scores&margin.top1=-3&candidate=full4")
    expect(verdict(page)).to_contain_text("What-if")
    choose(page, "Study", "awkward")
    expect(verdict(page)).not_to_contain_text("What-if")
    expect_address(page, study="awkward")


@pytest.mark.parametrize("plain_streamlit", [False, True])
def test_a_deep_link_into_a_fresh_server(visit, stocked, plain_streamlit):
    program = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(driving.ROOT / "app.py"),
        "--server.headless=true",
        "--server.port",
    ]
    with serving(stocked, program=program if plain_streamlit else None) as fresh:
        page = visit(f"{fresh.url}/setups?study=clips")
        expect(page.get_by_text("Which setups pay?")).to_be_visible()
        expect(page.get_by_text(re.compile("runs from .* \\(subject"))).to_be_visible()
        assert page.get_by_role("dialog").count() == 0
        assert {c.laddr.ip for c in fresh.process.net_connections()} == {"127.0.0.1"}
        assert not any("libtorch" in mapped.path for mapped in fresh.process.memory_maps())


def test_from_a_paired_cell_to_a_playing_clip_and_a_copied_url(visit, server, trained_once):
    page = visit(f"{server.url}/decisions?study=clips")
    count = trained_once[1]["paired"]["both_correct"]
    page.get_by_role("button", name="both right").click()
    arrive_at(page.get_by_text(f"{count} samples. Click a row"))
    pick_row(page.get_by_test_id("stDataFrame").first, 2)
    expect(page).to_have_url(re.compile("sample=c"))
    settle(page)
    bones = page.locator(".scatterlayer .js-line").first
    still = bones.get_attribute("d")
    page.locator(".updatemenu-button").filter(has_text="Play").click()
    expect(bones).not_to_have_attribute("d", still)
    expect(page.locator(".slider-group")).to_contain_text(re.compile(r"Frame 1\d"))
    page.locator(".updatemenu-button").filter(has_text="Pause").click()
    page.locator(".slider-rail-touch-rect").click()  # the middle of the clip
    page.evaluate(
        """() => void (window.played = new Promise(report =>
            document.querySelector('.js-plotly-plot').on('plotly_animatingframe',
                step => step.animation.frame.duration && report(+step.name))))"""
    )
    page.locator(".updatemenu-button").filter(has_text="Play").click()
    assert page.evaluate("window.played") > 5

    copy = visit(page.url)
    expect(copy.get_by_text(f"{count} samples. Click a row")).to_be_visible()
    assert copy.locator(".scatterlayer .js-line").first.get_attribute("d") == still


def test_a_timing_can_be_cancelled_and_survives_a_reload(visit, server, stocked):
    page = visit(f"{server.url}/latency?study=clips")
    start, cancel = (page.get_by_role("button", name=name) for name in ("Start a timing", "Cancel"))
    with Workspace(stocked).computing(print):  # so that no timing outruns the page
        start.click()
        cancel.click()
        expect(page.get_by_text("The last timing was cancelled")).to_be_visible()
        assert query(stocked, "from timings") == []
        start.click()
        expect(cancel).to_be_visible()
        page.reload()
        expect(cancel).to_be_visible()
        expect(start).to_be_disabled()
    expect(page.get_by_text("Quick protocol on")).to_be_visible(timeout=180_000)
    expect(page.get_by_test_id("stMetric").filter(has_text="Saving")).to_contain_text(
        re.compile(r"\d\.\d%")
    )
    go_to(page, "Explore")
    expect(page.get_by_text("number of forward passes")).to_be_visible()  # Quick sets no cost


@pytest.mark.parametrize("study", ["clips", "awkward"])
def test_every_page_shows_and_text_stays_text(visit, server, study):
    page = visit(f"{server.url}/upload?study={study}")
    for path in PAGES + (VIEWS if study == "awkward" else ()):  # the views read scores alone
        heading = page.get_by_test_id("stMain").locator("h2").first
        left = heading.inner_text()
        if study == "awkward":
            turn_to(page, f"/{path}{'&' if '?' in path else '?'}study={study}")
        else:
            go_to(page, path.capitalize() or "Verdict")
        if path in PAGES:
            expect(heading).not_to_have_text(left)
        settle(page)
        assert errors_on(page) == [], path
        assert (
            page.locator(
                "img[src=x], a[href*='127.0.0.1:1'], a[*|href*='127.0.0.1:1'], .katex"
            ).count()
            == 0
        ), path
        assert page.evaluate("window.ran") is None
        if study == "awkward" and path != "upload":
            assert AWKWARD in page.get_by_test_id("stMain").inner_text().replace("\u2060", "")


def test_notes_and_downloads(visit, server, tmp_path):
    page = visit(f"{server.url}/studies?study=awkward")
    page.get_by_label("Add a note").fill(AWKWARD)
    page.get_by_role("button", name="Save note").click()
    expect(page.get_by_test_id("stText").filter(has_text=AWKWARD)).to_be_visible()

    def download(name):
        with page.expect_download() as started:
            page.get_by_role("button", name=name).last.click()
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    page.get_by_role("button", name="Bundle").click()
    _, seal = read_bundle(download("Download the bundle"))
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text(seal)
    page.keyboard.press("Escape")
    report = visit(download("Report").as_uri())
    expect(report.get_by_role("cell", name=AWKWARD, exact=True)).to_be_visible()
    report.locator("#classes .plot").scroll_into_view_if_needed()
    expect(report.locator("#classes .barlayer")).to_be_visible()
    assert report.evaluate("window.ran") is None
    page.get_by_text("Anonymous: no host names").click()
    settle(page)
    page.get_by_role("button", name="Bundle").click()
    shared = read_bundle(file := download("Download the bundle"))[0].contents
    assert (file.name, shared.notes, shared.study.description) == ("anonymous-study.zip", [], "")
    page.keyboard.press("Escape")
    assert "There are no notes." in download("Report").read_text()
    go_to(page, "Classes")
    arrive_at(page.get_by_text("Which classes pay?"))
    assert download("CSV").read_text().splitlines()[1].startswith("\"'=**b**")
    assert r"\textless{}img" in download("LaTeX").read_text()


def test_upload_into_an_empty_workspace(visit, cli, workspace, scores):
    with serving(workspace) as empty:
        page = visit(empty.url)
        expect(page.get_by_text("holds no study yet")).to_be_visible()
        go_to(page, "Upload")
        page.locator("input[type=file]").first.set_input_files(
            [scores.with_name(f"{s}.npz") for s in STREAMS]
        )
        arrive_at(page.get_by_role("textbox").nth(3))
        choose(page, "Streams to drop", "bone_motion")
        page.keyboard.press("Escape")
        read(page)
        store(page)
        expect(verdict(page)).to_contain_text("Dropping bone_motion")
        go_to(page, "Latency")
        expect(page.get_by_text("timed with random weights")).to_be_visible()

        # Its copies go with it, and its what-ifs do not pass to the study that is shown next.
        go_to(page, "Verdict")
        page.get_by_role("slider").first.press("ArrowLeft")
        expect(verdict(page)).to_contain_text("What-if")
        assert cli("run", scores).code == 0
        assert cli("remove", "uploaded").code == 0
        assert not any((workspace / "studies").iterdir())
        go_to(page, "Classes")
        expect(page.get_by_text("study “uploaded” is not among the choices")).to_be_visible()
        go_to(page, "Verdict")
        expect(verdict(page)).to_contain_text("Dropping bone_motion")
        expect(verdict(page)).not_to_contain_text("What-if")


def test_a_read_only_server_refuses_changes(visit, stocked, monkeypatch):
    with serving(stocked, "--read-only") as guarded:
        expect(
            visit(f"{guarded.url}/latency?study=clips").get_by_role("button", name="Start a timing")
        ).to_be_disabled()
        assert visit(f"{guarded.url}/upload").locator("input[type=file]").count() == 0
    monkeypatch.setenv("STREAMCUT_READ_ONLY", "1")
    for action, arguments in (
        (actions.start_timing, [None]),
        (actions.start_reading, [None, None, {}]),
        (actions.start_storing, [None, None]),
        (actions.remove_upload, [None]),
        (actions.add_note, ["clips", None, None, "a"]),
        (actions.delete_note, ["clips", None]),
    ):
        with pytest.raises(InputError, match="read-only"):
            action(*arguments)


@pytest.mark.parametrize(
    ("arguments", "read_only"),
    [
        ((), "0"),
        (("--host", "0.0.0.0"), "1"),
        (("--host", "0.0.0.0", "--allow-jobs"), "0"),
        (("--read-only",), "1"),
    ],
)
def test_serve_defaults(cli, monkeypatch, arguments, read_only):
    launched = []
    monkeypatch.setenv("STREAMCUT_READ_ONLY", "")
    monkeypatch.setattr("streamlit.web.cli.main", lambda flags, **_: launched.extend(flags))
    assert cli("serve", "--port", driving.free_port(), *arguments).code == 0
    assert os.environ["STREAMCUT_READ_ONLY"] == read_only
    assert "--browser.gatherUsageStats=false" in launched


def test_an_unknown_host_name_gets_no_session(server):
    port = int(server.url.rpartition(":")[2])

    def status(host):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
        names = {
            "Host": f"{host}:{port}",
            "Origin": f"http://{host}:{port}",
            "Sec-WebSocket-Key": "a" * 22 + "==",
        }
        connection.request("GET", "/_stcore/stream", headers=upgrade | names)
        return connection.getresponse().status

    assert (status("localhost"), status("other.test")) == (101, 403)


def test_sessions_and_a_writer_share_the_workspace(browser, tmp_path):
    with ThreadPoolExecutor(1) as own_thread:  # Playwright allows one instance a thread
        load_report = own_thread.submit(
            run_load, tmp_path, write_scores(tmp_path / "scores"), 2, 4, training=False
        ).result()
    assert load_report["page_views"] >= 4
