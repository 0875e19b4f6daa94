"""Finding a commit's wheel by its template."""

import glob
import hashlib
import re
import zipfile
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path

import httpx

SIZE_LIMIT = 16 << 30
_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?.*")  # a password, or a signed query
_WHEEL_FILE = re.compile(r"([\w.]+)-([\w.!+]+)\.dist-info/WHEEL", re.ASCII)
_TAG = re.compile(r"(\w+)-(\w+)-(\w+)", re.ASCII)


class NotThereYet(Exception):
    """The CI that makes the wheel may not have finished."""


class BadWheel(Exception):
    pass


@dataclass(frozen=True)
class Wheel:
    path: Path
    digest: str
    filename: str
    """As its content implies. pip judges a wheel by its name, and a template may end in `{sha}.whl`."""

    @classmethod
    def read(cls, path: Path) -> "Wheel":
        with zipfile.ZipFile(path) as archive:
            found = next(filter(None, map(_WHEEL_FILE.fullmatch, archive.namelist())), None)
            if found is None or found[0].replace("/WHEEL", "/METADATA") not in archive.namelist():
                raise BadWheel(f"{path.name} is not a wheel: it has no dist-info folder.")
            if max(each.file_size for each in archive.infolist() if ".dist-info/" in each.filename) > 1 << 26:
                raise BadWheel(f"{path.name} has more than 64 MiB of metadata.")
            with archive.open(found[0]) as about:
                listed = BytesHeaderParser().parsebytes(about.read()).get_all("Tag", [])
            with archive.open(found[0].replace("/WHEEL", "/METADATA")) as about:
                needs = BytesHeaderParser().parsebytes(about.read()).get_all("Requires-Dist", [])
        if any("@" in str(need) for need in needs):
            raise BadWheel(f"{path.name} names a dependency by its URL, whose code pip would run.")
        tags = _TAG.findall(" ".join(map(str, listed))) or [("py3", "none", "any")]
        suffix = "-".join(".".join(sorted(set(part))) for part in zip(*tags, strict=True))
        with path.open("rb") as file:
            return cls(
                path, hashlib.file_digest(file, "sha256").hexdigest(), f"{found[1]}-{found[2]}-{suffix}.whl"
            )


def find_wheel(template: str, sha: str, folder: Path) -> Wheel:
    location = template.replace("{sha}", sha)
    is_url = location.lower().startswith(("http://", "https://"))
    shown = _SECRETS.sub("", location) if is_url else location
    path = _download(location, shown, folder / "download.whl") if is_url else _only_match(location)
    try:
        return Wheel.read(path)
    except zipfile.BadZipFile:
        raise NotThereYet(
            f"The wheel at {shown} is not a whole zip file; it may still be uploading."
        ) from None


def _only_match(pattern: str) -> Path:
    matches = glob.glob(glob.escape(str(Path(pattern).expanduser())).replace("[*]", "*"))  # noqa: PTH207
    matches = [match for match in matches if Path(match).is_file()]
    if not matches:
        raise NotThereYet(f"There is no wheel at {pattern} yet.")
    if len(matches) > 1:
        raise BadWheel(f"{len(matches)} files match {pattern}; the template must match one.")
    return Path(matches[0])


def _download(url: str, shown: str, path: Path) -> Path:
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=60) as reply, path.open("wb") as file:
            # Not 404 alone: an object store answers 403 for a key that does not exist.
            if not reply.is_success:
                raise NotThereYet(f"There is no wheel at {shown} yet (HTTP {reply.status_code}).")
            for chunk in reply.iter_bytes():
                file.write(chunk)
                if file.tell() > SIZE_LIMIT:
                    raise BadWheel(f"The wheel at {shown} is larger than {SIZE_LIMIT >> 30} GiB.")
    except httpx.HTTPError as error:
        raise NotThereYet(f"The wheel at {shown} could not be fetched ({type(error).__name__}).") from None
    return path
