"""Settings that could never run are refused when they are typed, and open when they are stored."""

import re

import pytest

from dashboard.admin.repositories import RepositoryForm
from dashboard.models import Repository
from tests import toy
from tests.dashboard.test_admin import NO_BRANCHES
from tests.dashboard.world import ScriptedRunner, ingest

FAST = 'EXTENDS = "torch"\nMODES = ("fast",)'


def errors(stored, **typed):
    repository = Repository(name="mine", source="/clone", **stored)
    fields = ("preset", "overrides", "adapter", "ops_file")
    sent = {field: getattr(repository, field).replace("\n", "\r\n") for field in fields} | typed
    meta = type("Meta", (RepositoryForm.Meta,), {"model": Repository, "fields": fields})
    return str(type("Form", (RepositoryForm,), {"Meta": meta})(sent, instance=repository).errors.as_data())


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (
            {"preset": "paddle", "overrides": 'mode = "eagre"\n[variants.cpu]'},
            "line 1.*paddle has only eager",
        ),
        ({"overrides": '[variants.cuda]\nmode = "eagre"'}, "line 2.*'cuda'.*'eagre'"),
        ({"preset": "tinygrad", "overrides": 'mode = "amp"'}, "tinygrad has only eager"),
        ({"adapter": FAST}, "the adapter has only fast"),
        ({"adapter": "x = 1"}, "the adapter does not name the package.*FRAMEWORK"),
        ({"adapter": 'FRAMEWORK = "mine"'}, "the adapter does not define to_tensor"),
        ({"overrides": 'adapter = "/no/such.py"'}, "/no/such.py.*paste its text"),
        ({"overrides": 'ops_file = "ops.py"'}, "ops.py.*Op file"),
    ],
)
def test_what_would_fail_every_run_is_refused_unless_it_is_stored(typed, cause):
    assert re.search(cause, errors({}, **typed))
    assert errors(typed) == "{}"
    assert Repository(**typed).config.variants


@pytest.mark.parametrize(
    "typed",
    [
        {"overrides": 'mode = "amp"'},
        {"overrides": 'mode = "fast"', "adapter": FAST},
        {"overrides": 'mode = "ours"\nupload = true'},
        {"overrides": '[variants.old]\nmode = "gone"\nenabled = false'},
        {"overrides": 'adapter = "adapter.py"', "adapter": toy.ADAPTER},
    ],
)
def test_what_can_run_is_accepted(typed):
    assert errors({}, **typed) == "{}"


def test_a_file_that_was_ingested_keeps_its_name_but_takes_no_other():
    stored = {"overrides": 'adapter = "adapter.py"', "adapter": toy.ADAPTER}
    assert errors(stored, overrides='adapter = "adapter.py"\ncatch_up = 1') == "{}"
    assert "reads no files" in errors(stored, overrides='adapter = "other.py"')


def test_a_variant_that_no_runner_serves_is_saved_with_a_warning(admin_client, repo):
    repo.commit("Start")
    ScriptedRunner()
    overrides = "[variants.cuda]\n[variants.ci]\nupload = true"
    form = {"name": "mine", "source": repo.path, "preset": "tinygrad", "overrides": overrides, **NO_BRANCHES}
    page = admin_client.post("/admin/dashboard/repository/add/", form, follow=True)
    assert re.findall(r"variant &#x27;(\w+)&#x27; cannot run yet", page.text) == ["cuda"]
    assert Repository.objects.exists()


def test_ingest_warns_of_a_mode_that_the_target_lacks(repo, capsys):
    repo.commit("Start")
    ingest(repo, settings='target = "sample"\nmode = "eagre"')
    assert "will fail: in the settings, line 2" in capsys.readouterr().err
