import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import jsonschema
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.models import Attempt, Diff, Repository
from dashboard.rest.api import api
from tests.dashboard.world import MISMATCH, SUM
from tests.site.routes import all_routes
from tests.site.stage import ODD_CASE, PRIVATE

ROOT = f"/api/v1/repositories/{PRIVATE}"
PROMISED = Path(__file__).with_name("api_v1.txt")
MOST_QUERIES = 30


@pytest.fixture(scope="module")
def described():
    return json.loads(json.dumps(api.get_openapi_schema()))


@pytest.fixture
def readable(stage, described):
    """The address and the description of each GET."""
    paths = {
        route.pattern.replace("int:", "").translate(str.maketrans("<>", "{}")): route
        for route in all_routes()
    }
    return {
        paths[path[1:]].url(stage): methods["get"]
        for path, methods in described["paths"].items()
        if "get" in methods
    }


def schema_of(operation):
    return operation["responses"]["200"].get("content", {}).get("application/json", {}).get("schema")


def test_a_script_finds_the_regression_and_why(stage):
    get = stage.script("reader").get
    [change] = get(f"{ROOT}/changes", {"verdict": "regression"}).json()["items"]
    assert (change["pull_request"], change["sha"]) == (1, stage.merged.head.sha)
    assert get(f"{ROOT}/changes/{change['sha'][:7].upper()}").json()["places"] == [
        {"branch": "main", "position": 1}
    ]
    assert get(f"{ROOT}/pulls/1").json()["landing"]["id"] == change["id"]

    check = get(f"/api/v1/checks/{change['checks'][0]['id']}").json()
    cases = get(f"/api/v1/checks/{check['id']}/cases", {"move": "regressed"}).json()["items"]
    assert {each["id"]: each["after"]["mismatch"]["index"] for each in cases} == {
        SUM: [2, 17],
        ODD_CASE: [2, 17],
    }
    run = get(f"/api/v1/runs/{check['head_run']}").json()
    assert (run["backend"], run["attempts"][0]["runner"]) == ("cpu", "scripted")
    assert len(get(f"/api/v1/runs/{run['id']}/cases", {"status": "pass", "op": "sum"}).json()["items"]) == 1
    [incident] = get(f"{ROOT}/overview").json()["health"]["incidents"]
    assert incident["origin"]["first_bad"].items() <= change.items()


def test_a_revert_is_listed_with_what_it_undid(stage):
    [kinship] = stage.script("reader").get(f"{ROOT}/lineage", {"relation": "reverts"}).json()["items"]
    undone, revert = stage.scene.forge.repo.git("rev-parse", "HEAD^", "HEAD").split()
    assert (kinship["origin"]["commit"], kinship["change"]["commit"]) == (undone, revert)


@pytest.mark.filterwarnings("error:Pydantic serializer warnings")
def test_every_reply_is_as_described_and_takes_few_queries(stage, described, readable):
    client = stage.client("reader")
    for url, operation in readable.items():
        with CaptureQueriesContext(connection) as queries:
            reply = client.get(url)
        assert (reply.status_code, len(queries) <= MOST_QUERIES) == (200, True), (url, len(queries))
        if schema := schema_of(operation):
            jsonschema.Draft202012Validator(schema | {"components": described["components"]}).validate(
                reply.json()
            )


def test_pages_add_up_to_the_list_and_a_longer_one_takes_no_more_queries(stage, readable):
    client, several = stage.client("reader"), 0
    for url in (url for url, operation in readable.items() if "/Page_" in str(schema_of(operation))):
        url += "&" if "?" in url else "?"
        client.get(url)  # the first may have a scan made
        with CaptureQueriesContext(connection) as for_all:
            whole = client.get(f"{url}limit=200").json()
        count = len(for_all)
        with CaptureQueriesContext(connection) as for_one:
            page = client.get(f"{url}limit=1").json()
        assert count <= len(for_one), url
        items = page["items"]
        while page["next"] and len(items) < 200:
            page = client.get(page["next"]).json()
            items += page["items"]
        assert items == whole["items"] or "queue" in url, url  # its waits tick
        assert bool(page["next"]) == bool(whole["next"]), url
        several += len(items) > 1
    assert several >= 8


@pytest.mark.parametrize("bad", ["9" * 30, "-1", "\0", "配 %'\\"])
def test_bad_input_is_refused_or_finds_nothing(stage, readable, bad):
    client = stage.client("reader")
    for url, operation in readable.items():
        address = urlsplit(url)
        needed = dict(parse_qsl(address.query))
        for parameter in operation["parameters"]:
            if parameter["in"] == "query" and (
                parameter["name"] not in ("limit", "cursor") or "changes" in url
            ):
                reply = client.get(address.path, needed | {parameter["name"]: bad})
                counts = parameter["name"] in ("limit", "cursor", "before", "span")
                assert reply.status_code in (400, 404, 422, *[200] * (not counts)), (url, parameter["name"])
                assert reply.status_code == 200 or reply.json()["detail"]


def test_a_bad_address_is_no_error_of_the_servers(stage):
    client = stage.client("admin")
    for route in all_routes():
        for given in ({"pk": 10**30, "number": 10**30}, {"op": "\0", "sha": "\0", "revision": "配"}):
            if (url := route.url(stage, **given)) != route.url(stage):
                assert client.get(url).status_code in (400, 404, 405), url


def test_a_file_whose_lines_cannot_be_counted_is_listed(stage):
    file = {"path": "logo.png", "status": "A", "added": None, "deleted": None, "binary": True}
    Diff.objects.filter(change=stage.merged).update(files=[file])
    reply = stage.script("reader").get(f"/api/v1/changes/{stage.merged.pk}/files")
    assert reply.json()["items"] == [file | {"old_path": None}]


def test_a_result_that_is_not_a_number_is_still_json(stage):
    attempt = Attempt.objects.get(pk=stage.rows["attempts"].pk)
    mismatch = replace(MISMATCH, got=float("nan"), error=float("inf"))
    attempt.pack(replace(attempt.report, cases=(replace(attempt.report.cases[0], mismatch=mismatch),)), "")
    attempt.save()
    [case] = stage.script("reader").get(f"/api/v1/attempts/{attempt.pk}/cases").json()["items"]
    assert [case["mismatch"][key] for key in ("expected", "got", "error")] == [1.25, "NaN", "Infinity"]


def test_a_source_that_cannot_be_read_is_not_named(stage):
    Repository.objects.filter(name=PRIVATE).update(source="/no/such/clone")
    reply = stage.script("reader").get(f"{ROOT}/coverage/kernels")
    assert (reply.status_code, "clone" in reply.text) == (503, False)


def test_the_description_has_a_page_that_opwatch_serves_whole(client):
    page = client.get("/api/v1/", follow=True)
    assets = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert [client.get(asset).status_code for asset in assets] == [200] * 5  # the way back is one
    assert "data:" in page["Content-Security-Policy"]


def test_version_1_loses_no_route_and_no_key(described):
    """Replies are made of the pages' own dataclasses, so a renamed field would else change them unseen."""
    now = {
        f"{method.upper()} {path}": set()
        for path, methods in described["paths"].items()
        for method in methods
    }
    now |= {
        name: set(each.get("properties", ())) for name, each in described["components"]["schemas"].items()
    }
    for line in PROMISED.read_text().splitlines():
        name, _, keys = line.partition(": ")
        assert set(keys.split()) <= now[name], name


def test_no_two_schemas_share_a_name():
    """The description would hold only one of them."""
    shapes = defaultdict(set)
    for router in api._get_bound_routers():
        for view in router.path_operations.values():
            for model in (
                each for operation in view.operations for each in operation.response_models.values()
            ):
                if hasattr(model, "model_json_schema"):
                    for name, shape in model.model_json_schema(mode="serialization").get("$defs", {}).items():
                        shapes[name].add(json.dumps(shape, sort_keys=True))
    assert len(shapes) > 50
    assert [name for name, found in shapes.items() if len(found) > 1 or "__" in name] == []
