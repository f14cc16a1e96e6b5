"""Drives the page of ./dev demo --web in Chromium, over a file that has hostile rows."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest

from tests.system.examples import ROOT

pytestmark = pytest.mark.slow_client

MARKUP = """<img src=x onerror="document.title='run'"></p><script>document.title='run'</script>"""
KIND = """<i>kind</i> %s "; --"""  # a column's name
ODD_KIND = """<img src=x> '), {"a\\"""
ROWS = [
    {
        "title": f"Report number {n}",
        "body": f"The {('socket closes', 'memory leaks')[n % 2]} {'much indeed ' * (n % 7)}{n}",
        KIND: ["bug", "bug", "question", None, ODD_KIND][n % 5],
        "tags": ["red", "green"][: n % 3],
        "day": f"{2000 + n // 20}-{n % 20 // 2 + 1:02}-{n % 2 + 1:02}",
    }
    for n in range(200)
] + [{"title": f"hostile {MARKUP}", "body": f"hostile &amp; <b>bold</b> {MARKUP}", KIND: ODD_KIND}]


@pytest.fixture(scope="module")
def url(pytestconfig, tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "rows.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    build = pytestconfig.getoption("build").resolve()
    command = [sys.executable, "-m", "contrib.demo", "--build", build, "--web", file]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as demo:
        try:
            announced = next(line for line in demo.stdout if "http://" in line)
            yield re.search(r"http://\S+", announced)[0]
        finally:
            demo.terminate()


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "chromium and chromedriver must be on the PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "window-size=1280,900"]
    flags += ["disable-background-networking", "disable-component-update", "disable-sync"]
    flags += ["disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    if os.geteuid() == 0:
        flags.append("no-sandbox")  # it does not start as root otherwise
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service(driver), options=options) as started:
        yield started


class Page:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        self.browser.execute_async_script(
            "const poll = () => document.body.ariaBusy === 'false' ? arguments[0]() "
            ": setTimeout(poll, 10); poll()"
        )
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return arguments[0].map((node) => node.textContent)", self.all(selector)
        )

    def type(self, keys):
        self.all("#box")[0].send_keys(keys)

    def paste(self, text):
        self.browser.execute_script(
            "box.value = arguments[0]; box.dispatchEvent(new Event('input'))", text
        )

    def click(self, selector, text=""):
        self.all(selector)[[text in found for found in self.texts(selector)].index(True)].click()

    def total(self):
        return self.texts("#total")[0]

    def numbers(self):
        return [int(title.split()[-1]) for title in self.texts("#hits h3")]

    def facet(self, number):
        labels = self.texts(f"#facets div:nth-child({number}) button > *")
        return dict(zip(labels[::2], map(int, labels[1::2]), strict=True))


@pytest.fixture
def page(browser, url):
    browser.get(url)
    yield Page(browser)
    # A script that the content security policy had to stop would be logged here too.
    assert [e for e in browser.get_log("browser") if "favicon" not in e["message"]] == []


def test_results_follow_the_keys_with_the_matches_marked(page):
    assert page.total() == "201 rows"
    page.type("memo")
    assert page.total() == "100 rows" and page.texts("#hits p b") == ["memory"] * 10
    page.type("ry leaking 77 ")
    assert page.numbers() == [77] and page.texts("#hits p b") == ["memory", "leaks", "77"]
    sql, counts = page.texts("#statements pre")
    assert "winnow.match('memory leaking 77 '" in sql and "winnow.facet" in counts
    assert all(re.fullmatch(r"\d+\.\d ms", time) for time in page.texts("#statements b"))


def test_syntax_is_understood_and_a_typo_forgiven(page):
    for box, total in {
        '"socket closes" -"much indeed"': "15 rows",
        "scoket closes": "100 rows with a similar spelling",
        "zzzzzz": "0 rows",
    }.items():
        page.paste(box)
        assert page.total() == total


def test_a_facet_narrows_all_but_itself(page):
    page.paste("memory")
    kinds = {"bug": 40, "question": 20, "(none)": 20, ODD_KIND: 20}
    assert (page.facet(1), page.facet(2)) == (kinds, {"red": 67, "green": 33})
    page.click("#facets button", "question")
    assert page.total() == "20 rows" and {n % 10 for n in page.numbers()} == {7}
    assert (page.facet(1), page.facet(2)) == (kinds, {"red": 14, "green": 7})
    page.click("#facets button", "(none)")
    assert page.total() == "40 rows"
    page.click("#facets button", "green")
    assert page.total() == "13 rows"
    page.click("#chosen button", "question")
    assert sorted(page.numbers()) == [23, 53, 83, 113, 143, 173]


def test_a_bar_of_the_histogram_filters_by_its_period(page):
    page.paste("memory")
    bars = [bar.get_attribute("title") for bar in page.all("#bars button")]
    assert bars == [f"{year}: 10" for year in range(2000, 2010)]
    page.all("#bars button")[3].click()
    assert page.total() == "10 rows" and sorted(page.numbers()) == list(range(61, 80, 2))
    assert len(page.all("#bars button:enabled")) == 10
    page.click("#chosen button", "2003")
    assert page.total() == "100 rows"


def test_paging_gives_every_match_once_in_either_order(page):
    def read_pages():
        numbers = page.numbers()
        while page.all("#next:enabled"):
            page.click("#next")
            numbers += page.numbers()
        return numbers

    page.paste("memory")
    page.click("#facets button", "bug")
    expected = [n for n in range(199, 0, -2) if n % 5 < 2]
    shortest_first = read_pages()
    assert sorted(shortest_first) == sorted(expected) and page.texts("#page") == ["Page 4 of 4"]
    assert {n % 7 for n in shortest_first[:5]} == {0}
    page.click("#newest")
    assert read_pages() == expected
    page.click("#previous")
    assert page.numbers() == expected[20:30]


def test_hostile_rows_names_and_queries_stay_text(page):
    def injected():
        return (
            page.all("body :is(img, script), #facets i, #hits i i") or page.browser.title == "run"
        )

    page.paste("hostile")
    assert page.texts("#hits :is(h3, p)") == [ROWS[-1]["title"], ROWS[-1]["body"]]
    assert page.texts("#hits b") == ["hostile"] * 2 and page.texts("#facets h2")[0] == KIND
    page.click("#facets button", ODD_KIND)
    assert page.total() == "1 row" and page.texts("#chosen button") == [ODD_KIND]
    assert not injected()
    for box, total in {MARKUP: "1 row", "x'); DROP TABLE items; -- %s \\": "0 rows"}.items():
        page.paste(box)
        assert page.total() == total and not injected()
        assert box.replace("'", "''")[:30] in page.texts("#statements pre")[0]


def get(url, path, **headers):
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_statements_that_are_shown_run_inside_the_index(db):
    from contrib.demo.web.search import Layout, Request, Search

    db.execute("""
        CREATE TABLE t AS
        SELECT 'word' || n % 9 AS a, 'more ' || n AS b, 'k' || n % 4 AS k,
               ARRAY['t' || n % 3] AS tags, to_timestamp(3600 * n) AS at
        FROM generate_series(1, 5000) n;
        CREATE INDEX ON t USING winnow (a, b, k winnow.keyword_ops, tags, at)""")
    db.execute("VACUUM ANALYZE t")
    search = Search(db, Layout("t", ["a", "b"], "b", ["k"], ["k", "tags"], ["tags"], "at"))
    period = search.describe()["periods"][2]
    for request in (
        Request(),
        Request("word", [["k1", None], ["t1"]], period),
        Request("word1 -7", [["k1"], []], period, newest=True, page=1),
    ):
        hits, counts = (db.plan(shown["sql"]) for shown in search.answer(request)["statements"])
        assert "Winnow Search" in hits and "Filter" not in hits and "Sort" not in hits, hits
        assert "Winnow Aggregate" in counts, counts


def test_only_this_machine_and_well_formed_requests_are_served(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    assert get(url, "/layout", Host="example.org")[0] == 403
    assert get(url, "/search.py")[0] == get(url, "/../tour.py")[0] == 404
    bad = ["{", "[]", '{"x": 1}', '{"box": 1}', '{"box": "\\u0000"}', '{"page": -1}']
    bad += ['{"period": "x\'"}', '{"ticked": [1]}', '{"page": 1e999}', '{"box": "\\ud800"}']
    assert [get(url, f"/search?{quote(request)}")[0] for request in bad] == [400] * len(bad)
    assert json.loads(get(url, "/search?{}")[1])["total"] == len(ROWS)


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act as another account")
def test_another_account_of_the_machine_is_not_served(url):
    address = urlsplit(url)
    ask = f"exec 3<>/dev/tcp/{address.hostname}/{address.port}"
    ask += r"; printf 'GET /layout HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3; head -1 <&3"
    for account, status in (("nobody", "403"), ("root", "200")):
        assert (
            subprocess.check_output(["bash", "-c", ask], user=account, text=True).split()[1]
            == status
        )
