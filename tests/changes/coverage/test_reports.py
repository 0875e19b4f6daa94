import contextlib
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from changes.coverage.paths import Locator
from changes.coverage.reports import ReportError, read_report

DOCTYPE = '<!DOCTYPE coverage SYSTEM "coverage-04.dtd">'


def lcov(files):
    records = ("".join(f"DA:{line},{hits}\n" for line, hits in lines.items()) for lines in files.values())
    return "".join(
        f"TN:\nSF:{path}\nFN:1,f\n{each}end_of_record\n" for path, each in zip(files, records, strict=True)
    )


def cobertura(files):
    text = f'<?xml version="1.0" ?>\n{DOCTYPE}\n<coverage><sources><source>/ci</source></sources>\n'
    for path, lines in files.items():
        hits = "".join(f'<line number="{line}" hits="{hits}"/>\n' for line, hits in lines.items())
        text += f"<class filename={quoteattr(path)}><lines>{hits}</lines></class>\n"
    return f"{text}</coverage>\n"


FILES = st.dictionaries(
    st.text("ab/:,&归一", min_size=1),
    st.dictionaries(st.integers(1, 10**6), st.integers(0, 2**64), min_size=1),
    min_size=1,
)


@given(
    FILES,
    st.sampled_from([lcov, cobertura]),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_report_reads_the_same_however_it_was_saved(files, write, newline, encoding):
    content = f"\n{write(files)}".replace(" ?>", "?>").replace("\n", newline).encode(encoding)
    expected = {path: {line: hits > 0 for line, hits in lines.items()} for path, lines in files.items()}
    assert read_report(content).files == expected


def test_a_line_ran_if_it_did_in_any_record():
    assert read_report((lcov({"a": {1: 2, 2: 0}}) + lcov({"a": {1: 0}})).encode()).files == {
        "a": {1: True, 2: False}
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "measures no lines"),
        (b"SF:a\nDA:1,1\nDA:x,1\n", "Line 3: 'DA:x,1' should read"),
        (b"\nDA:1,1\n", "Line 2: .* before any SF"),
        (b"TN:\nSF:a\nDA:1,1\n", "Line 2: .* cut short"),
        (b'{"meta": {}}', "Line 1: .* neither lcov nor Cobertura"),
        ("TN:\nSF:归一化".encode("gbk"), "Line 2 is not UTF-8"),
        (b"\n<coverage>\n<a></b>", "Line 3: not well-formed"),
        (b"<testsuites/>", "Line 1: .* not <testsuites>"),
        (b'<coverage><class filename="a"><lines>\n<line number="1"/>', "Line 2: <line> needs"),
        (b'<!DOCTYPE c [\n<!ENTITY a "aaaa">]><coverage>&a;</coverage>', "Line 2: .* declares an entity"),
        (b"<coverage>" + b"<a>" * 100, "nested too deeply"),
    ],
)
def test_a_broken_report_names_its_line(content, message):
    with pytest.raises(ReportError, match=message):
        read_report(content)


@given(st.sampled_from([lcov, cobertura]), st.integers(0, 200), st.integers(0, 20), st.binary(max_size=6))
def test_damage_is_never_a_crash(write, start, length, noise):
    content = write({"a.py": {1: 1, 20: 0}}).encode()
    with contextlib.suppress(ReportError):
        assert read_report(content[:start] + noise + content[start + length :]).files


@pytest.mark.parametrize(
    ("reported", "roots", "found"),
    [
        ("/ci/build/lib/gpu/abs.cu", [], "lib/gpu/abs.cu"),
        ("C:\\ci\\lib\\cpu\\..\\gpu\\abs.cu", [], "lib/gpu/abs.cu"),
        ("/venv/site-packages/pkg/math.py", [], "python/pkg/math.py"),
        ("math.py", ["/ci/python/pkg"], "python/pkg/math.py"),
        ("setup.py", ["/ci/python/pkg"], "python/pkg/setup.py"),
        ("gpu/abs.cu", [], "lib/gpu/abs.cu"),
        ("abs.cu", [], None),
        ("/usr/include/other/gpu/math.py", [], None),
        ("/venv/site-packages/numpy/setup.py", [], None),
    ],
)
def test_files_are_found_wherever_the_tests_ran(reported, roots, found):
    paths = [
        "lib/gpu/abs.cu",
        "lib/old/abs.cu",
        "python/pkg/math.py",
        "python/pkg/setup.py",
        "setup.py",
        "t/math.py",
    ]
    assert Locator(paths).find(reported, roots) == found
