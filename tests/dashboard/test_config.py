import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.config import PRESETS, load_config
from dashboard.ingest.settings_file import read_settings
from dashboard.toml_lines import line_of
from opcheck.core.errors import BadInput


def test_top_level_keys_are_the_defaults_of_every_variant():
    config = load_config(
        "tinygrad",
        "env = {A = 1}\ncase_timeout = 5\n[variants.cpu]\nenabled = false\n"
        '[variants.h100]\nbackend = "cuda"\nenv = {B = "2"}\n[variants.xpu]\ncase_timeout = 9',
    )
    recipes = config.recipes("")
    assert {name: (each.backend, each.case_timeout, each.env) for name, each in recipes.items()} == {
        "h100": ("cuda", 5, {"A": "1", "B": "2"}),
        "xpu": ("xpu", 9, {"A": "1"}),
    }


def test_only_presets_that_need_no_build_run_by_themselves():
    assert [preset for preset in PRESETS if load_config(preset, "").recipes("")] == ["sample", "tinygrad"]
    assert load_config("paddle", 'wheel = "/wheels/{sha}/*.whl"').recipes("")["cpu"].target == "paddle"


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("a = 1\nb = ", "not valid TOML"),
        ("\n\ntarget = tinygrad\n", "line 3"),
        ('Target = "torch"', "'Target' is not a known key"),
        ('target = "keras"', "needs an adapter"),
        ("[variants.cpu]\ncase_timeout = 0", "variants.cpu.case_timeout"),
        ("[variants.CUDA]", "variants.CUDA"),
        ("variants = 3", "variants"),
        ('import_from = "../up"', "inside the repository"),
        ('wheel = "/wheels/latest.whl"', "must hold {sha}"),
        ('wheel = "wheels/{sha}.whl"', "absolute path"),
        ('build = "make"\n[variants.cpu]\nwheel = "/{sha}.whl"', "both a build and a wheel"),
        ('requirements = ["--index-url=x"]', "requirements"),
        ("run_timeout = nan", "run_timeout"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("a." * 400_000 + "a = 1", "nested too deeply", id="dotted"),
        pytest.param("catch_up = " + "9" * 5000, "not valid TOML", id="digits"),
        pytest.param("#" * 2**21, "larger than", id="large"),
    ],
)
def test_a_mistake_is_named_in_one_line(overrides, cause):
    with pytest.raises(BadInput) as refusal:
        load_config("custom", overrides)
    assert cause in str(refusal.value)
    assert "\n" not in str(refusal.value)


keys = st.sampled_from(
    ["variants", "variants.cpu", "variants.x.env", "env", "env.A", "target", "wheel", "split"]
)
values = st.sampled_from(["1", '"x"', '""', "true", "[]", "{}", "{a = 1}", "[{}]", "1979-05-27", "-inf"])


@given(st.lists(st.tuples(keys, values), max_size=3))
def test_any_settings_either_work_or_are_refused(lines):
    try:
        config = load_config("tinygrad", "\n".join(f"{key} = {value}" for key, value in lines))
    except BadInput:
        return
    assert all(recipe.backend for recipe in config.recipes("").values())


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding, newline):
    settings, adapter = '# 配置\n\nadapter = "适配.py"\n', 'FRAMEWORK = "框架"\n'
    (tmp_path / "a.toml").write_text(settings, encoding, newline=newline)
    (tmp_path / "适配.py").write_text(adapter, encoding, newline=newline)
    assert read_settings(tmp_path / "a.toml") == (settings, adapter)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# 配置".encode("gbk"), "not UTF-8"),
        ("a = 1".encode("utf-16"), "not UTF-8"),
        (b'adapter = "gone.py"', "cannot read"),
        (b'adapter = "a.toml"\n[variants.cpu]\nenabled = true\nenv = {A = "1"}', "not valid Python"),
    ],
)
def test_an_unusable_file_names_its_fault(tmp_path, content, cause):
    (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_settings(tmp_path / "a.toml")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "overrides",
    [
        "\n# taget = 1\ntaget = 1 # here",
        "case_timeout = 1\n[variants.cpu]\ncase_timeout = 2\n[variants.cuda]\ncase_timeout = 0 # here",
        'build = """\n[split]\nfiles = 1\n"""\n[split]\n\nfiles = 1 # here',
        'requirements = [\n  "numpy", # ]\n  "--index-url=x", # here\n]',
        '\n[ variants . "显卡" ] # here\nmode = "eager"',
        "variants.cpu.mode = 'eager'\nvariants.cpu.env = {A = 1, B = 1.5} # here",
        'build = "make"\n\nwheel = "/{sha}.whl" # here',
        'wheel = "/{sha}.whl"\n[variants.cpu] # here\nbuild = "make"',
        "\n[[split]] # here\nfiles = 3",
        "catch_up = 1\nlarge = [ # here",
    ],
)
def test_a_mistake_is_given_its_line(overrides, newline):
    line = overrides[: overrides.index("# here")].count("\n") + 1
    with pytest.raises(BadInput, match=rf"line {line}\b"):
        load_config("custom", overrides.replace("\n", newline))


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [("case_timout = 1", "did you mean 'case_timeout'"), ("[split]\ncatch_up = 1", "in this table")],
)
def test_a_wrong_key_comes_with_advice(overrides, advice):
    with pytest.raises(BadInput, match=advice):
        load_config("custom", overrides)


tricky = st.text("a.=#[]{},\"'\\\n 配", max_size=6)
leaves = st.one_of(
    st.sampled_from(["1.5", "1979-05-27 07:32:00.5", "'''\n[a]\n'''''", '"""a\\\n"\\""""', "''", "{}", "[]"]),
    tricky.map(json.dumps),
)
nested = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(lambda items: "[ # '\n" + ",\n".join(items) + "]"),
        st.dictionaries(tricky, inner, max_size=2).map(
            lambda table: "{" + ", ".join(f"{json.dumps(key)} = {table[key]}" for key in table) + "}"
        ),
    ),
    max_leaves=5,
)


@given(st.dictionaries(tricky, st.dictionaries(tricky, nested, max_size=3), max_size=3))
def test_every_key_is_found_on_the_line_where_it_was_written(tables):
    document, lines = "", {}
    for name, table in tables.items():
        lines[name,] = document.count("\n") + 1
        document += f"[{json.dumps(name)}]\n"
        for key, value in table.items():
            lines[name, "dotted", key] = document.count("\n") + 1
            document += f"dotted.{json.dumps(key)} = {value}\n"
    assert tomllib.loads(document).keys() == tables.keys()
    assert {key: line_of(document, key) for key in lines} == lines
