import re


def unlinked(path):
    """A page's markup without its links, which would cut a sentence at each term or slice that it names."""
    return re.sub(r"</?a\b[^>]*>", "", path.read_text(encoding="utf-8"))
