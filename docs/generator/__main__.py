from docs.generator import pages
from opwatch.startup import set_up_django

set_up_django(with_home=False)
for path, text in pages().items():
    path.write_text(text, "utf-8")
