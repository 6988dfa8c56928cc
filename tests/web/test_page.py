"""The page, in Chromium."""

import json
import math
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CATALAN = "1, 1, 2, 5, 14, 42, 132, 429, 1430, 4862, 16796, 58786"
SQUARES_BFILE = "1 1\n2 4\n3 9\n4 16"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs a browser: install chromium")
    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def page(browser, client):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    allowed_prefixes = (str(client.base_url), "data:")
    page.on("request", lambda r: r.url.startswith(allowed_prefixes) or errors.append(r.url))
    page.goto(str(client.base_url))
    yield page
    assert errors == []


def submit_form(page, button, text, claim="", offset=""):
    """Submit the form, wait until the job is done, and return the answer's element."""
    for selector, value in {"#input": text, "#claim": claim, "#offset": offset}.items():
        page.fill(selector, value)
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#cancel")).to_be_hidden()
    assert page.inner_text("#status").startswith("Done.")
    return page.locator("section").first


def test_terms_get_a_typeset_formula_a_plot_and_exports(page):
    answer = submit_form(page, "Generate", CATALAN)
    best = answer.locator("article").first
    expect(best).to_contain_text("208012, 742900")
    expect(best.locator("math").first).to_be_visible()
    expect(page.locator("[value=generate]")).to_be_focused()
    assert page.evaluate("document.fonts.load('1em \"Page Math\"').then(fonts => fonts.length)")
    assert answer.locator("img").evaluate("image => image.decode().then(() => image.width)")
    best.get_by_role("button", name="b-file").click()
    best.locator(".export button").click()
    expect(best).to_contain_text("Copied")
    page.fill("#input", "")
    page.press("#input", "Control+v")
    expect(page.locator("#input")).to_have_value(re.compile("\n12 208012\n"))


def test_queries_survive_reload_and_back_and_open_from_a_link(page):
    submit_form(page, "Verify", "0,1,4,9", "a(n) = n^2")
    link = page.url
    submit_form(page, "Verify", "n,a(n)\n1,1\n2,4\n3,10", "a(n) = n^2")
    page.reload()
    expect(page.locator("section").first).to_contain_text("a(3) is 10, but the formula gives 9")
    expect(page.locator("section").nth(1)).to_contain_text("0,1,4,9")
    page.evaluate("history.back()")
    expect(page.locator("#input")).to_have_value("0,1,4,9")
    expect(page.locator("section .badge").first).to_have_text("holds")
    page.goto(link.replace("%5E2", "%5E3"))
    expect(page.locator("section .badge").first).to_have_text("fails")


def test_leftover_fields_do_not_change_the_question(page):
    answer = submit_form(page, "Verify", SQUARES_BFILE, "a(n) = n^2", offset="5")
    expect(answer.locator(".badge")).to_have_text("holds")
    expect(answer).to_contain_text("the Offset 5 is not used")
    page.fill("#input", "for n, m being Nat holds n gcd m = n div m")
    expect(answer).to_have_class("earlier")
    page.press("#input", "Control+Enter")
    expect(answer).to_contain_text("false for n = ")
    expect(answer).to_contain_text("the Formula is not used")


def test_entry_is_looked_up_and_audited(page):
    answer = submit_form(page, "Verify", "A000108")
    expect(page.locator("#status")).to_contain_text("2 holds, 1 fails, 1 trend, 1 prose")
    answer.get_by_text("Certificate").first.click()
    expect(answer.locator("pre").first).to_contain_text("annihilator")


def test_identity_is_proved(page):
    answer = submit_form(page, "Verify", "Sum_{k=0..n} binomial(n,k) = 2^n")
    expect(answer).to_contain_text("for all n ≥ 0")


def test_premise_opens_with_one_click(page):
    answer = submit_form(page, "Verify", r"(X \/ Y) \ Z = (X \ Z) \/ (Y \ Z)")
    answer.get_by_text("Premise").first.click()
    expect(answer.locator("details code").first).to_contain_text("holds")


def test_countermodel_is_a_table(page):
    problem = "fof(a, axiom, ![X,Y]: f(X,Y) = X). fof(g, conjecture, ![X,Y]: f(X,Y) = f(Y,X))."
    answer = submit_form(page, "Verify", problem)
    expect(answer).to_contain_text("SZS status CounterSatisfiable")
    expect(answer.locator("td")).to_have_text(["0", "0", "1", "1"])


def test_triangle_is_shown_by_rows(page):
    terms = "1,1,1,1,2,1,1,3,3,1,1,4,?,4,1,1,5,10,10,5,1,1,6,15,20,15,6,1"
    rows = submit_form(page, "Generate", terms).locator("table").first.locator("tr")
    expect(rows.nth(4).locator("td")).to_have_text(["1", "4", "6", "4", "1"])


def test_rows_are_read_as_an_array_on_request(page):
    page.check("#array")
    rows = "\n".join(",".join(str(math.comb(i + j, j)) for j in range(7)) for i in range(7))
    answer = submit_form(page, "Generate", rows)
    expect(answer.locator("table tr").nth(3).locator("td")).to_have_text(["1", "3", "3", "1"])
    page.reload()
    expect(page.locator("#array")).to_be_checked()
    page.uncheck("#array")


def test_typo_is_located(page):
    terms = "1,1,2,3,5,8,13,21,34,55,89,145,233,377,610,987,1597,2584,4181,6765,10946,17711"
    expect(submit_form(page, "Generate", terms)).to_contain_text("If a(11) were 144, not 145")


def test_long_terms_are_abbreviated(page):
    terms = ",".join(str(10**3000 + n) for n in range(12))
    best = submit_form(page, "Generate", terms).locator("article").first
    expect(best).to_contain_text("000000000012 (3,001 digits)")
    assert best.bounding_box()["height"] < 1000


def test_markup_in_the_input_is_escaped(page):
    answer = submit_form(page, "Verify", '{"terms": [1, 2], "name": "<img src=x>"}')
    expect(answer.locator("article")).to_contain_text("<img src=x>")
    assert answer.locator("img").count() == 0


def test_statement_gets_proved_analogues(page):
    with page.expect_response("**/api/generate") as response:
        answer = submit_form(page, "Generate", r"(X \/ Y) \ Z = (X \ Z) \/ (Y \ Z)")
    first, second, *_, last = map(json.loads, response.value.text().splitlines())
    assert [len(event["partial"]["candidates"]) for event in (first, second)] == [0, 1]
    assert "result" in last
    expect(answer.locator(".prompt summary").first).to_contain_text("Premise")
    expect(answer.locator(".partial")).to_have_count(0)
    expect(answer.locator(".prompt .badge")).to_have_text(re.compile("known|proved"))
    expect(answer.locator("article:not(.prompt) .badge").first).to_have_text("proved")


def test_cancelled_job_keeps_its_results_and_does_not_block_the_next(page):
    unsolvable = ",".join(str(pow(3, n**3, 1009)) for n in range(30))
    page.fill("#input", "\n".join([CATALAN, *[unsolvable] * 19]))
    page.click("[value=generate]")
    answer = page.locator("section").first
    expect(answer).to_contain_text("208012")
    page.click("#cancel")
    expect(answer).to_contain_text("Cancelled.")
    expect(answer).to_contain_text("208012")
    expect(submit_form(page, "Verify", "0,1,8", "a(n) = n^3")).to_contain_text("1 holds")
