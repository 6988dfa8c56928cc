"""The report: what it reads, and what Chromium shows of it."""

import shutil

import pytest

import conjecture
from conjecture import InputError
from conjecture.reporting.runs import locate_runs, read_run

MARKUP = "<img src=x onerror=alert(1)>$x$"
LOG = """INFO - 01/04/27 18:23:52 - 0:00:00 - ============ Initialized logger ============
INFO - 01/04/27 18:23:52 - 0:00:00 - batch_size: 32
                                     beam_eval: True
                                     epoch_size: 100
                                     base: {base}
INFO - 01/04/27 18:23:55 - 0:00:03 - __log__:{{"epoch": 0, "valid_arithmetic_perfect": 40.0, \
"valid_arithmetic_beam_acc": 100.0, "valid_arithmetic_xe_loss": NaN}}
"""


def write_log(directory, text):
    directory.mkdir(parents=True)
    (directory / "train.log").write_text(text)
    return directory


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The page about a sweep, a log and a probe, open in Chromium."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the path")
    runs = tmp_path_factory.mktemp("runs")
    options = {"examples": 128, "width": 16, "maxint": 9999, "threads": 1}
    list(conjecture.sweep("collatz", out=runs / "sweep", base=[9, 10], **options))
    conjecture.probe("squarefree", out=runs / "probe", base=10, maxint=9999, examples=2000)
    write_log(runs / MARKUP, LOG.format(base=MARKUP))
    path = conjecture.report(runs, out=runs / "report.html")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.requested_urls = []
        page.on("request", lambda request: page.requested_urls.append(request.url))
        page.goto(path.as_uri())
        yield page


def test_page_is_self_contained_and_draws_every_figure(page):
    assert [url for url in page.requested_urls if not url.startswith("data:")] == [page.url]
    captions = page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth && i.alt)")
    assert all(captions) and captions[0] == "Learning curves"
    assert sum("t-SNE" in alt for alt in captions) == sum("(k, k')" in alt for alt in captions) == 2
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_table_has_only_the_settings_that_differ(page):
    header, *rows = (row.split("\t") for row in page.locator("#runs tr").all_inner_texts())
    assert "base" in header and "width" not in header
    assert {row[header.index("base")] for row in rows} == {"9", "10", MARKUP}


def test_analyses_and_rules_are_shown_and_markup_is_escaped(page):
    text = page.inner_text("body")
    assert all(part in text for part in ("collatz errors", "n mod 8", "Say that the answer is 1"))
    assert MARKUP in page.locator("h2").all_inner_texts()


def test_accuracy_curve_uses_the_top_answer_with_beam_search(tmp_path):
    assert read_run("", write_log(tmp_path / "run", LOG.format(base=10))).accuracy == {128: 0.4}


def test_original_int2int_log_is_reported(data, tmp_path):
    out = conjecture.report(data / "int2int" / "train.log", out=tmp_path / "page.html")
    assert "<td>75.39%</td>" in out.read_text()


def test_runs_get_the_shortest_names_that_differ(tmp_path):
    for name in ("a/1", "b/1"):
        (write_log(tmp_path / name, LOG.format(base=10)) / "params.pkl").write_text("never read")
    assert list(locate_runs([tmp_path])[0]) == ["a/1", "b/1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hello", "no log of a training run"),
        (LOG.format(base=2)[:-9], ":6: the scores are truncated"),
    ],
)
def test_invalid_log_preserves_the_previous_page(tmp_path, text, cause):
    (out := tmp_path / "page.html").write_text(before := "<title>conjecture report</title>")
    with pytest.raises(InputError, match=cause):
        conjecture.report(write_log(tmp_path / "run", text), out=out)
    assert out.read_text() == before
