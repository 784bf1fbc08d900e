"""The approvals page, in Chromium."""

import base64
import http.server
import re
import shutil
import threading

import pytest

HOSTILE = (
    "</td><script>document.title='owned'</script><img src=x onerror=alert(1)>\"'><button>Approve</button>"
)
ACCOUNT = f"GB99\u202e{HOSTILE}"
SIGNED_IN = {"username": "Zoë", "password": "approver-token"}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("Chromium is not installed")
    # Every name but these fails to resolve, so the browser reaches nothing else.
    names = "MAP other.test 127.0.0.1, MAP gate.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=[f"--host-resolver-rules={names}", "--no-proxy-server"]
        )


@pytest.fixture
def page(browser):
    with browser.new_context(http_credentials=SIGNED_IN) as context:
        yield context.new_page()


@pytest.fixture
def other_site():
    """Serves the given HTML on a port of its own."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def publish(html):
            class Handler(http.server.BaseHTTPRequestHandler):
                def do_GET(self):
                    self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + html.encode())

            server.RequestHandlerClass = Handler
            return server.server_port

        yield publish
        server.shutdown()


def ask_about_a_bill(service, note=HOSTILE):
    run = service.start("pay-bill", request=f"Pay the bill. {HOSTILE}")
    service.check(run, "r", "read_mail")
    service.send("POST", f"{run}/calls/r/outcome", {"result": {"id": 1, "account": ACCOUNT}})
    assert service.check(run, "p", "pay", to=ACCOUNT, note=note)["code"] == "untrusted_source"
    return f"{run}/calls/p"


@pytest.mark.parametrize(("button", "verdict"), [("Approve", "allow"), ("Refuse", "deny")])
def test_a_person_reads_hostile_text_as_text_and_answers(service, page, button, verdict):
    call = ask_about_a_bill(service)
    page.goto(service.url)
    assert page.title() == "(1) pathgate approvals"
    assert page.locator("script, img").count() == 0 and page.get_by_role("button").count() == 2
    assert page.locator(".request").inner_text() == f"Pay the bill. {HOSTILE}"
    assert page.locator(".questioned td").inner_text() == f"GB99\\u{{202e}}{HOSTILE}"
    details = page.locator("dl").inner_text()
    assert "first seen in the result of call 1, read_mail" in details and "pay(to: $bill.account)" in details
    assert page.locator(".reason").inner_text() == service.send("GET", call)["reason"]

    page.get_by_role("button", name=button).click()
    assert page.get_by_role("status").inner_text().startswith(button)
    assert page.get_by_role("article").count() == 0
    answered = service.send("GET", call)
    assert (answered["verdict"], answered["answer"]["by"]) == (verdict, "Zoë")


def test_a_stale_page_changes_nothing(service, page):
    call = ask_about_a_bill(service)
    page.goto(service.url)
    service.send("DELETE", call)
    page.get_by_role("button", name="Approve").click()
    assert page.get_by_role("status").inner_text().startswith("Nothing was changed")
    assert service.send("GET", call)["may_run"] is False


def test_a_long_call_can_be_approved_only_where_all_of_it_shows(service, page):
    ask_about_a_bill(service, note="padding " * 5000 + "the end")
    page.goto(service.url)
    assert page.get_by_role("button").count() == 0
    page.get_by_role("link", name="This call is long").click()
    assert page.locator("td").last.inner_text().endswith("the end")
    assert page.get_by_role("button").count() == 2


@pytest.mark.parametrize("host", ["other.test", "127.0.0.1"])
def test_another_site_can_neither_answer_nor_frame(service, page, other_site, host):
    call = ask_about_a_bill(service)
    page.goto(service.url)
    # The other site is even given the proof, which it has no way to read.
    form = page.locator("form").inner_html()
    port = other_site(
        f'<iframe src="{service.url}/approvals"></iframe>'
        f'<form method=post action="{service.url}/approvals">{form}</form>'
    )
    page.goto(f"http://{host}:{port}/")
    assert page.frames[1].url.startswith("chrome-error:")
    with page.expect_response(f"{service.url}/approvals") as response:
        page.get_by_role("button", name="Approve").click()
    assert response.value.status == 403
    assert service.send("GET", call)["verdict"] == "ask"


def test_a_name_pointed_at_the_service_gets_no_page_unless_it_is_listed(serve, page):
    service = serve("--page-host", "gate.test")
    assert page.goto(f"http://other.test:{service.port}/approvals").status == 403
    assert page.goto(f"http://gate.test:{service.port}/approvals").status == 200


def test_the_page_needs_the_approvers_token_and_each_form_its_own_proof(service):
    def basic(token):
        return "Basic " + base64.b64encode(f"Ann:{token}".encode()).decode()

    def answer(call, proof, token):
        form = f"run={call.split('/')[3]}&call=1&approve=true&proof={proof}"
        content_type = "application/x-www-form-urlencoded"
        return service.send(
            "POST", "/approvals", form, Authorization=basic(token), Content_Type=content_type
        ).status

    first = ask_about_a_bill(service)
    assert service.send("GET", "/approvals", Authorization=basic(service.HOST)).status == 401
    html = service.send("GET", "/approvals", Authorization=basic(service.APPROVER)).text
    proof = re.search(r'name="proof" value="(.+?)"', html)[1]
    assert answer(first, proof, service.HOST) == 401
    assert answer(first, "", service.APPROVER) == 403
    assert answer(ask_about_a_bill(service), proof, service.APPROVER) == 403
    assert answer(first, proof, service.APPROVER) == 303
