"""Random JSON texts, valid and corrupted, that are biased toward the boundaries of the kernels' word-sized scans."""

import json

STRING_PIECES = [
    *(b"a", b"b", b" ", b",", b":", b"]", b"}", b"=", b"+", b"-", b"1", b"\x7f", b"abcdefg", b"k" * 13, b"x" * 31),
    *(rb"\"", rb"\\", rb"\/", rb"\b", rb"\f", rb"\n", rb"\r", rb"\t"),
    *(rb"\u0000", rb"\u001F", rb"\u0022", rb"\u0031", rb"\u0061", rb"\u00e9", rb"\u07ff", rb"\u0800", rb"\uFFFF"),
    *(rb"\ud83d", rb"\ude00", rb"\ud83d\ude00", rb"\uDBFF\uDFFF"),
    *(character.encode() for character in "\x80é\u07ff\u0800\ud7ff\ue000\ufeff＝😀\U0010ffff"),
]
COMMON_KEYS = [b'"a"', rb'"\u0061"', b'"b"', b'"a.b"', b'""', *(b'"%s%d"' % (b"k" * 17, index) for index in range(2))]
CORRUPTIONS = [
    *(bytes([byte]) for byte in b'{}[],:"\\ \t\r\n\0\x1f\x0c.eE+-0u\x80\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5\xff'),
    *(b"\xed\xa0\x80", b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xef\xbb\xbf"),
    *(rb"\u", rb"\ud83d\u", b"tru", b"null", b"NaN", b"-Infinity", b"[" * 9),
]


def generate_number(random):
    def generate_digits():
        return "".join(random.choices("0019", k=random.choice([1, 1, 2, 3, 25])))

    fraction = random.choice(["", f".{generate_digits()}"])
    exponent = random.choice(["", "", random.choice(["e", "E", "e+", "e-"]) + generate_digits()[:12]])
    return f"{random.choice(['', '-'])}{int(generate_digits())}{fraction}{exponent}".encode()


def generate_string(random):
    return b'"%s"' % b"".join(random.choices(STRING_PIECES, k=random.choice([0, 1, 1, 2, 3, 5, 12])))


def generate_value(random, depth=3, spaces=(b"",)):
    """Return valid JSON of at most `depth` levels, with one of `spaces` around each token."""

    def pad(text):
        return random.choice(spaces) + text + random.choice(spaces)

    def generate_key():
        return pad(random.choice(COMMON_KEYS) if random.random() < 0.8 else generate_string(random))

    def generate_children():
        return [pad(generate_value(random, depth - 1, spaces)) for _ in range(random.choice([0, 1, 2, 3, 6]))]

    match random.randrange(9 if depth else 5):
        case 0:
            return random.choice([b"true", b"false", b"null"])
        case 1:
            return generate_number(random)
        case 2 | 3:
            return generate_string(random)
        case 4:
            embedded = corrupt_text(random, generate_value(random, min(depth, 1), spaces))
            return json.dumps(embedded.decode(errors="replace"), ensure_ascii=random.random() < 0.5).encode()
        case 5:
            return b"[%s]" % pad(b",".join(generate_children()))
        case _:
            return b"{%s}" % pad(b",".join(generate_key() + b":" + child for child in generate_children()))


def corrupt_text(random, text):
    """Apply up to three random edits. Half of the results are unchanged."""
    for _ in range(random.choice([0, 0, 0, 1, 1, 3])):
        start = random.randint(0, len(text))
        end = random.choice([start, start + 1, start + 4, len(text)])
        insertion = random.choice([b"", random.choice(CORRUPTIONS), random.randbytes(1), text[start // 2 : start]])
        text = text[:start] + insertion + text[end:]
    return text
