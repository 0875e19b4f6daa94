from enum import StrEnum


def choices_of(enum: type[StrEnum]) -> list[tuple[str, str]]:
    """Field choices from an enum of the packages that know nothing of Django."""
    return [(member.value, member.replace("_", " ")) for member in enum]
