"""Random XML, and the value that an element is expected to give."""

TEXTS = ["", "", " ", "\n ", "x", ' é"\\ ', "&amp;&#10;", "<!-- c -->", "a" * 40]
ATTRIBUTES = ["", ' a="1"', ' a="" é="&lt;"']


def generate_xml_content(random, max_depth):
    parts = []
    for name in random.choices("ab", k=random.randrange(4) if max_depth else 0):
        content = generate_xml_content(random, max_depth - 1)
        parts += [f"<{name}{random.choice(ATTRIBUTES)}>{content}</{name}>", random.choice(TEXTS)]
    return random.choice(TEXTS) + "".join(parts)


def convert_element(element):
    """`element` is from ElementTree."""
    members = {f"@{name}": value for name, value in element.attrib.items()}
    for tag in dict.fromkeys(child.tag for child in element):
        values = [*map(convert_element, element.findall(tag))]
        members[tag] = values if values[1:] else values[0]
    text = "".join(filter(None, [element.text, *(child.tail for child in element)]))
    if len(element) or (text.isspace() and "\n" in text):
        text = text.strip()
    return members | {"#text": text} if members and text else members or text or None
