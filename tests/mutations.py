"""Seeded changes to a text that know its tokens, brackets and lines."""

import re

_TOKEN = re.compile(rb'</?\w+|/>|"[^"\n]{0,40}"|[\w.+@#-]+|\s+|.', re.DOTALL)
_NUMBER = re.compile(rb"[\d.]+")
_GROUP = re.compile(rb"(?=(\([^()]*\)|\{[^{}]*\}|\[[^][]*\]|<(\w+)[^<>]*>.*?</\2>|<[^<>]*/>))", re.DOTALL)

NUMBERS = [
    *b"0 1 2 3 -1 -0 +1 00 .5 5. 0,5 1e 1e400 1e-400 4.9e-324 nan inf -inf 0x10 100 101 256 257".split(),
    *(b"%d" % (2**power + step) for power in (16, 22, 26, 31, 32, 63, 64) for step in (-1, 0, 1)),
    b"0." + b"3" * 400,
]
ODDITIES = [
    *(bytes([byte]) for byte in b"(){}[]<>\"'|;,:=/\\#%&*\t\r\n \0\x1a\x7f\x80\xff"),
    *b'"" // /* */ <!-- --> <![CDATA[ ]]> [t-1] [t-0] true null'.split(),
    *rb"&amp; &#0; &#x110000; &e; \u0000 \ud800".split(),
    b"\\\n",
    *("é".encode(), "\ufeff".encode(), "\u2028".encode(), "😀".encode(), b"\xed\xa0\x80", b"x" * 70_000),
]


def mutate(text, donor, chooser):
    """`text` after a few changes. `donor` is another text of its kind, which lends words and groups."""
    for _ in range(chooser.choice([1, 1, 1, 2, 2, 3, 6])):
        text = _change(text, donor, chooser) if 0 < len(text) < 20_000 else text
    return text


def _spans(text, chooser):
    """Where the text has parts of one kind."""
    pattern, group = chooser.choice([(_TOKEN, 0), (_TOKEN, 0), (_GROUP, 1), (re.compile(rb".*\n?"), 0)])
    return [match.span(group) for match in pattern.finditer(text)] or [(0, len(text))]


def _change(text, donor, chooser):
    spans = _spans(text, chooser)
    start, end = chooser.choice(spans)
    part = text[start:end]
    match chooser.randrange(10):
        case 0:
            new = b""
        case 1:
            new = part * min(chooser.choice([2, 2, 3, 300, 20_000]), 2 + 200_000 // (1 + len(part)))
        case 2:
            new = text[slice(*chooser.choice(spans))]
        case 3:
            new = donor[slice(*chooser.choice(_spans(donor, chooser)))] + part * chooser.randrange(2)
        case 4:
            new = chooser.choice(ODDITIES) + part * chooser.randrange(2)
        case 5:
            return text[: chooser.randrange(len(text))]
        case 6:
            rest = text[:start] + text[end:]
            place = chooser.choice(_spans(rest, chooser))[0]
            return rest[:place] + part + rest[place:]
        case 7:
            start = chooser.randrange(len(text))
            end, new = start + 1, bytes([text[start] ^ 1 << chooser.randrange(8)])
        case _:
            start, end = chooser.choice([match.span() for match in _NUMBER.finditer(text)] or spans)
            new = chooser.choice(NUMBERS)
    return text[:start] + new + text[end:]
