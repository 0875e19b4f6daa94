"""What a push has changed in a stack."""

from changes.split.plans import Plan


def news_since(before: Plan, now: Plan) -> list[list[str] | None]:
    """For each part, the paths whose hunks differ. None for one that is as it was.

    A part that has only lost a whole file differs, and has no such path.
    """
    present = {unit.digest for unit in now.units}
    lost = [{unit.path for unit in part.units if unit.digest not in present} for part in before.parts]
    home = {unit.digest: index for index, part in enumerate(before.parts) for unit in part.units}
    news: list[list[str] | None] = []
    for part in now.parts:
        homes = {home[unit.digest] for unit in part.units if unit.digest in home}
        differing = {unit.path for unit in part.units if unit.digest not in home}
        differing.update(*(lost[index] for index in homes))
        news.append([path for path in part.paths if path in differing] if differing else None)
    return news
