import json
from xml.etree import ElementTree

import pytest

from opcheck.cli import main
from tests.opcheck.toy import SECOND, create_toy, on_second_case

FEW_CASES = ("--op", "sum", "-k", "sum/forward/float32/s")


@pytest.fixture
def run(tmp_path, capsys):
    def run(code="", *options):
        launch = create_toy(tmp_path, code)
        arguments = ["--target", launch.target, "--path", *launch.paths, *FEW_CASES, *options]
        return main(["run", *map(str, arguments)]), capsys.readouterr()

    return run


def test_run_then_compare(run, tmp_path, capsys):
    base, head = tmp_path / "base.json", tmp_path / "head.json"
    for path, code, expected in ((base, "", 0), (head, on_second_case("x += 1"), 1)):
        status, output = run(code, "--json")
        assert status == expected
        assert output.err.startswith("0/")
        path.write_text(output.out)
    assert main(["compare", str(base), str(head), "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["regressed"], result["fixed"]) == ("regression", [SECOND], [])
    assert main(["compare", str(head), str(base)]) == 0
    assert SECOND in capsys.readouterr().out


def test_the_table_and_junit_show_a_failure_as_plain_text(run, tmp_path):
    code = on_second_case("raise OSError('[/bold] <a> \\x1b[2J')")
    _, output = run(code, "--junit", tmp_path / "report.xml", "--log", tmp_path / "log")
    assert "OSError: [/bold] <a> [2J" in output.out
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert (suite.get("errors"), suite.get("tests")) == ("1", str(len(suite)))
    assert "<a>" in suite.find(f"testcase[@name='{SECOND}']/error").get("message")
    assert "toy.py" in (tmp_path / "log").read_text()


def test_a_failed_import_exits_2_and_still_gives_a_report_to_upload(run):
    status, output = run("import absent", "--json")
    assert (status, output.err.count("\n")) == (2, 1)
    assert json.loads(output.out)["import_error"].endswith("No module named 'absent'")


def test_list(capsys):
    keyword = "group_norm/forward/bfloat16/rank-5+channels-last"
    assert main(["list", "--tier", "full", "--op", "group_norm", "-k", keyword, "--json"]) == 0
    shapes = {case["id"]: case["shape"] for case in json.loads(capsys.readouterr().out)["cases"]}
    assert shapes[keyword] == [2, 3, 2, 5, 6]
    assert all(keyword in id for id in shapes)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("run", "--target"),
        ("run --target sample --tier slow", "slow"),
        ("run --target sample -k nonsense", "nonsense"),
        ("run --target sample --env NAME", "NAME=VALUE"),
        ("run --target sample --timeout 0", "--timeout"),
        ("run --target sample --seed x", "--seed"),
        ("run --target sample --junit /no/such/report.xml", "Cannot write"),
        ("run --target paddle --python /no/such/python", "No interpreter"),
        ("repro sum/nonsense --target sample", "no case"),
        ("compare /no/such.json /no/such.json", "Cannot read"),
        ("compare /dev/null /dev/null", "not JSON"),
    ],
)
def test_bad_input_exits_2_with_one_line(capsys, command, cause):
    assert main(command.split()) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert cause in output.err
