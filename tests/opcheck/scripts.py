import subprocess

from opcheck.cli import main


def reproduce(folder, case, python, *options):
    """Write the case's repro script and run it with nothing of Opwatch in reach."""
    script = folder / "repro.py"
    assert main(["repro", case, "--python", python, "-o", str(script), *map(str, options)]) == 0
    assert "opcheck" not in script.read_text().replace(str(folder), "")
    return script, run_script(script, python)


def run_script(script, python):
    return subprocess.run([python, "-I", "-B", script], capture_output=True, text=True, cwd=script.parent)
