"""Making matplotlib's SVG small, valid whatever its text, and the same from run to run."""

import re

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CLIP_ID = re.compile(r'(clip-path="url\(#|<clipPath id=")(\w+)')
_TAG = re.compile(r"<[a-z][^>]*>")
_PLACE = re.compile(r' (?:d|x|y|width|height)="[^"]*"|translate\([^)]*\)|rotate\([^)]*\)')
_FRACTION = re.compile(r"-?\d+\.\d{3,}")
_IDLE = re.compile(r' transform="rotate\(-0 [^)]*\)"|(?<=<g) id="[^"]*"')
_STYLE = re.compile(r' style="([^"]*)"')


def compact(svg: str) -> str:
    clips: dict[str, int] = {}
    styles: dict[str, int] = {}

    def shortened(tag: re.Match[str]) -> str:
        text = _IDLE.sub("", " ".join(tag[0].split()))
        text = _PLACE.sub(lambda place: _FRACTION.sub(lambda n: f"{float(n[0]):z.2f}", place[0]), text)
        # Matplotlib names a clip by a hash of its box, whose last digits vary between runs.
        text = _CLIP_ID.sub(lambda clip: f"{clip[1]}clip{clips.setdefault(clip[2], len(clips))}", text)
        return _STYLE.sub(lambda style: f' class="s{styles.setdefault(style[1], len(styles))}"', text)

    svg = _TAG.sub(shortened, re.sub(r">\s*\n\s*<", "><", _NOT_XML.sub(" ", svg[svg.index("<svg") :])))
    rules = "".join(f".s{number}{{{style}}}" for style, number in styles.items())
    return svg.replace("</style>", f"{rules}</style>", 1)
