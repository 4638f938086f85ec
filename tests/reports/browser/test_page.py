"""index.html and a suite's page in Firefox."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

HOSTILE = '</pre><img src=x onerror="document.title=1"><script>document.title=1</script>'

WORKER = f"""
import json, sys
for line in sys.stdin:
    if "complex" in line:
        print(json.dumps({{"compiled": [], "unsupported": {HOSTILE!r}}}), flush=True)
        continue
    raised = {{"type": "KeyError", "message": {HOSTILE!r}, "trace": {HOSTILE!r}}}
    print(json.dumps({{"ready": True, "compiled": [{{"raised": raised}}]}}), flush=True)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    (folder / "worker.py").write_text(WORKER)
    bugs = [{"label": "owner/project#7", "title": "*KeyError*"}]
    known = {"format": "conformance-known-bugs", "version": 1, "bugs": bugs}
    (folder / "known.json").write_text(json.dumps(known))
    fuzz = ["fuzz", "--profile", "core", "--ops", "exp", "--dtypes", "float32", "--seed", "1"]
    for command in (
        [*fuzz, "--cases", "2", "--backend", f"exec:{sys.executable} worker.py"],
        [
            *fuzz[:6],
            "complex64",
            "--seed",
            "2",
            "--cases",
            "2",
            "--backend",
            f"exec:{sys.executable} worker.py",
        ],
        [*fuzz, "--cases", "3", "--option", "plant=inexact_exp"],
        [*fuzz, "--cases", "3"],
        ["run", "--suite", "accuracy", "--filter", "sqrt/complex64"],
        ["report", "conformance-out", "--known", "known.json"],
    ):
        assert subprocess.run(["conformance", *command], cwd=folder).returncode in (0, 1, 3)
    return folder / "conformance-out"


@pytest.fixture(scope="module")
def firefox():
    programs = Path(sys.executable).parent
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = str(programs / "FirefoxApp/firefox")
    libraries = {"LD_LIBRARY_PATH": str(programs.parent / "lib"), "PATH": str(programs)}
    service = webdriver.FirefoxService(str(programs / "geckodriver"), env=libraries)
    with webdriver.Firefox(options, service) as browser:
        yield browser


@pytest.fixture
def page(firefox, folder):
    firefox.get("about:blank")
    firefox.get((folder / "index.html").as_uri())
    return firefox


def find(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def shown(page):
    badges = page.find_elements(By.CSS_SELECTOR, ".finding .status")
    return [badge.text for badge in badges if badge.is_displayed()]


def test_new_findings_come_first_and_search_and_filters_narrow_them(page):
    assert shown(page) == ["new", "known"]
    find(page, "[name=text]").send_keys("keyerror EXP")
    assert shown(page) == ["known"]
    find(page, "[name=unknown]").click()
    assert (shown(page), find(page, "output").text) == ([], "0 of 2")
    page.execute_script("document.forms[0].reset()")
    Select(find(page, "[name=verdict]")).select_by_value("mismatch")
    assert shown(page) == ["new"]


def test_a_compilers_text_stays_text(page):
    find(page, "[data-known] summary").click()
    assert HOSTILE in find(page, "[data-known]").text
    assert page.title == "conformance: 2 findings, 1 new"
    assert page.find_elements(By.CSS_SELECTOR, ".finding img") == []
    assert find(page, "[data-known] dd a").get_attribute("href").endswith("owner/project/issues/7")


def test_verdicts_are_counted_and_the_unjudged_have_reasons(page):
    rows = [row.text.split() for row in page.find_elements(By.CSS_SELECTOR, "#verdicts tr")]
    counts = {row[0][:6]: dict(zip(rows[0][2:], row[1:], strict=False)) for row in rows[1:]}
    assert (counts["worker"]["crash"], counts["worker"]["unsupported"]) == ("2", "2")
    assert HOSTILE in find(page, ".reasons").text
    assert find(page, "#versions dt").text == "cpu"


@pytest.mark.parametrize("width", [1300, 500])
def test_no_number_is_broken_and_nothing_sticks_out(page, width):
    page.set_window_size(width, 900)
    page.execute_script("for (const one of document.querySelectorAll('details')) one.open = true")
    broken = """return [...document.querySelectorAll("td:not(.prose), th")].filter((cell) => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return range.getBoundingClientRect().height > 25;
    }).length"""
    assert page.execute_script(broken) == 0
    assert page.execute_script("return window.scrollMaxX") == 0


def test_the_matrix_leads_to_a_finding_with_its_graph_and_wrong_values(page):
    find(page, "#matrix summary").click()
    find(page, "#matrix td.wrong a").click()
    assert find(page, ".finding[open] .graph .op").text == "exp"
    assert find(page, ".finding[open] .graph .wrong").text == "output 0"
    assert float(find(page, ".finding[open] td.wrong").text) > 0
    assert "def fn" in find(page, ".finding[open] .code").text


def test_charts_and_maps_are_drawn_with_nothing_fetched(page):
    assert len(page.find_elements(By.CSS_SELECTOR, "#progress .chart")) == 2
    widths = page.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 2
    assert min(widths) > 0
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.fixture(scope="module")
def table(folder):
    """`cpu` gets worse in its second run, and the other back end refuses or raises."""
    backends = f"cpu,exec:{sys.executable} worker.py"
    run = ["conformance", "run", "--suite", "operators", "--ops", "exp,floor,sin", "--jobs", "1"]
    run += ["--dtypes", "float32,complex64", "--filter", "*/forward", "--backend", backends]
    for flags in (
        ["--page", "table/suites/operators.html"],
        ["--out", "table", "--option", "cpu:plant=inexact_exp"],
    ):
        assert subprocess.run([*run, *flags], cwd=folder.parent).returncode == 1
    return (folder.parent / "table/suites/operators.html").as_uri()


def texts(page, selector):
    return [element.text for element in page.find_elements(By.CSS_SELECTOR, selector)]


def test_a_suites_table_has_scores_and_changes_and_can_be_narrowed(firefox, table):
    firefox.get(table)
    assert texts(firefox, "#scores b") == ["60.0%", "0.0%"]
    assert "exp/float32/forward on cpu: pass → mismatch" in texts(firefox, "#changes li")
    assert "".join(texts(firefox, "#table tbody i")) == "MCMu" + "·C" + "·C·u"
    Select(find(firefox, "[name=show]")).select_by_value("unsupported")
    assert texts(firefox, "#table tbody th") == ["exp", "sin"]
    find(firefox, "[name=text]").send_keys("SIN")
    assert texts(firefox, "#table tbody th") == ["sin"]


def test_a_cell_leads_to_its_case_its_refusal_and_its_finding(firefox, table):
    firefox.get("about:blank")  # Else the page is not loaded again, and keeps its filters.
    firefox.get(table + "#sin/complex64")
    assert "def fn" in find(firefox, "dialog pre").text
    assert HOSTILE in find(firefox, "dialog table").text
    assert firefox.title == "Conformance to operators"
    find(firefox, "dialog button").click()
    find(firefox, "#table td a").click()
    find(firefox, "dialog .lead a").click()
    assert find(firefox, ".finding[open] .graph .op").text == "exp"
