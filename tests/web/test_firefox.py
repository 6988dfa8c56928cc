"""The page's main paths in Firefox.

Playwright needs commands that Firefox ESR lacks, so these tests use Mozilla's Marionette client.
"""

import shutil
import socket

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette


@pytest.fixture(scope="module")
def firefox(client, tmp_path_factory):
    if not (path := shutil.which("firefox-esr")):
        pytest.skip("needs a browser: install firefox-esr")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    directory = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=path, port=port, headless=True, workspace=str(directory), gecko_log=str(directory)
    )
    try:
        driver.start_session()
        driver.navigate(str(client.base_url))
        yield driver
    finally:
        driver.cleanup()


def get_answer_text(firefox):
    return firefox.find_element(By.CSS_SELECTOR, "section").text


def submit_form(firefox, command, text):
    field = firefox.find_element(By.ID, "input")
    field.clear()
    field.send_keys(text)
    firefox.find_element(By.CSS_SELECTOR, f"[value={command}]").click()
    status = firefox.find_element(By.ID, "status")
    Wait(firefox, timeout=60).until(lambda _: status.text.startswith("Done."))


def test_formula_is_typeset_and_survives_reload_and_back(firefox):
    submit_form(firefox, "generate", "1,1,2,5,14,42,132,429,1430,4862,16796,58786")
    assert firefox.find_element(By.CSS_SELECTOR, "math").rect["height"] > 0
    submit_form(firefox, "verify", "for n, m being Nat holds n gcd m = n div m")
    firefox.refresh()
    assert "false for n = " in get_answer_text(firefox)
    firefox.go_back()
    Wait(firefox, timeout=60).until(lambda _: "208012, 742900" in get_answer_text(firefox))


def test_entry_is_looked_up_and_audited(firefox):
    submit_form(firefox, "verify", "A000108")
    assert "2 holds, 1 fails, 1 trend, 1 prose" in get_answer_text(firefox)
