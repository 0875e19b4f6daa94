from hypothesis import given
from hypothesis import strategies as st

from bot.publishing.comment import MARKER
from bot.publishing.comment_html import as_html
from tests.site.hostile import Markup

PIECES = ["<canary>", "<sub canary=1>", "</div>", "<script>", "<!--", "-->", "![x](//canary.invalid)"]


def test_it_reads_as_on_github_and_links_stay_on_the_site(settings):
    settings.OPWATCH_PUBLIC_URL = "https://opwatch.invalid"
    comment = f"**Red** · [details](https://opwatch.invalid/r/x/)\n`<sub>` <sub>1a2b</sub> {MARKER}"

    assert as_html(comment) == (
        '<p><strong>Red</strong> · <a href="/r/x/">details</a><br />\n'
        "<code>&lt;sub&gt;</code> <sub>1a2b</sub></p>\n"
    )


@given(st.lists(st.sampled_from([*PIECES, "[x](javascript:x)", "\n", "\n\n", "`", "```", " ", "- "])))
def test_it_holds_no_html_of_its_own(pieces):
    shown = as_html("".join(pieces))

    assert not any(tag in shown for tag in ("<img", "<script", "</div", "<!--", "<canary", "<sub "))
    assert not Markup(shown).inline
    assert 'href="javascript' not in shown
