"""Building JSON from the events of an XML parser.

`<a id="1"><b>x</b><b/></a>` gives `"a":{"@id":"1","b":["x",null]}`.

A member is an attribute or a complete child of an open element. The members of all open elements form one stack, and an
end tag replaces its element's members with one member of the parent. Depth 0 is the document.
"""

import cython
from cython import longlong as int64

if cython.compiled:
    from cython.cimports.libc.string import memcpy
else:
    from splitwright.core.kernel.arrays import IntArray, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, create_output_buffer
    from splitwright.core.kernel.constants import NO_KEY
    from splitwright.core.kernel.escapes import append_escaped
    from splitwright.core.kernel.keys import KeyTable

MemberGroup = tuple[bytes, bytes, int]
"""`"key":`, the comma-separated JSON of the members with that key, and their number."""


@cython.final
@cython.cclass
class ElementBuilder:
    depth = cython.declare(int64, visibility="readonly")
    mixed_count = cython.declare(int64, visibility="readonly")
    """The number of elements that had both text and child elements."""
    spilled_count: int64
    """The number of open elements, from depth 0 on, whose members the caller has taken with `spill_members`."""
    closed_elements: list[list[MemberGroup]]
    max_depth: int64
    keys: KeyTable
    text_key: int64
    values: ByteBuffer
    """The JSON of each member."""
    characters: ByteBuffer
    """The text of each open element so far."""
    scratch: ByteBuffer
    # For each member. Member 0 is empty, so that every other one starts where the previous one ends.
    member_keys: IntArray
    member_ends: IntArray
    next_members: IntArray
    # For each depth.
    element_keys: IntArray
    first_members: IntArray
    character_starts: IntArray
    has_children: IntArray
    has_cdata: cython.bint
    """There has been a CDATA section since the last start tag."""

    def __init__(self, max_depth: int64) -> None:
        self.depth = self.mixed_count = self.spilled_count = 0
        self.closed_elements, self.max_depth, self.has_cdata = [], max(max_depth, 0), False
        self.keys = KeyTable()
        self.text_key = self.keys.get_id("#text")
        self.values, self.characters = create_output_buffer(256), create_output_buffer(256)
        self.scratch = create_output_buffer(256)
        self.member_keys, self.member_ends, self.next_members = IntArray([NO_KEY]), IntArray([0]), IntArray([0])
        self.element_keys, self.first_members = fill_array(0, self.max_depth + 1), fill_array(1, self.max_depth + 1)
        self.character_starts, self.has_children = fill_array(0, self.max_depth + 1), fill_array(0, self.max_depth + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def start_element(self, name: cython.p_uchar) -> cython.int:
        """`name` ends in a NUL byte. The caller checks that `depth` is below `max_depth`."""
        start: int64 = self.character_starts.data[self.depth]
        if not self.has_children.data[self.depth]:
            self.has_children.data[self.depth] = True
            if skip_xml_whitespace(self.characters.data, start, self.characters.size) == self.characters.size:
                self.characters.size = start
        self.element_keys.data[self.depth + 1] = self.intern_name(name, False)
        self.depth += 1
        self.first_members.data[self.depth] = self.member_keys.size
        self.character_starts.data[self.depth] = self.characters.size
        self.has_children.data[self.depth] = self.has_cdata = False
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_attribute(self, name: cython.p_uchar, value: cython.p_uchar) -> cython.int:
        """`name` and `value` end in a NUL byte."""
        self.scratch.size = 0
        append_unpadded(self.scratch, value, measure_c_string(value))
        self.append_string(self.scratch, 0, self.scratch.size)
        return self.push_member(self.intern_name(name, True))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def add_text(self, text: cython.p_uchar, size: int64) -> cython.int:
        # Whitespace between children is indentation, unless it follows other text.
        if (
            not self.has_children.data[self.depth]
            or self.characters.size > self.character_starts.data[self.depth]
            or skip_xml_whitespace(text, 0, size) < size
        ):
            append_unpadded(self.characters, text, size)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def end_element(self) -> cython.int:
        """The caller checks that `depth` is above 0."""
        first: int64 = self.first_members.data[self.depth]
        is_spilled: cython.bint = self.depth < self.spilled_count
        is_object: cython.bint = is_spilled or self.has_children.data[self.depth] or self.member_keys.size > first
        if self.append_element_text():
            if is_object:
                self.push_member(self.text_key)
        elif not is_object:
            append_unpadded(self.values, b"null", 4)
        if is_spilled:
            self.close_spilled_element()
        else:
            if is_object:
                self.replace_members_with_object(first)
            self.push_member(self.element_keys.data[self.depth])
        self.depth -= 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def append_element_text(self) -> cython.bint:
        """Move the innermost element's text from `characters` to `values`, and return False if it has none."""
        text = self.characters.data
        start: int64 = self.character_starts.data[self.depth]
        end: int64 = self.characters.size
        content_start: int64 = skip_xml_whitespace(text, start, end)
        self.characters.size = start
        if start == end:
            return False
        if self.has_children.data[self.depth]:
            self.mixed_count += 1
            start = content_start
            while end > start and text[end - 1] in b" \t\r\n":
                end -= 1
        elif content_start == end and not self.has_cdata:
            for offset in range(start, end):
                if text[offset] == ord("\n"):
                    return False  # The end tag of an empty element is on its own line.
        self.append_string(self.characters, start, end)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def append_string(self, source: ByteBuffer, start: int64, end: int64) -> cython.int:
        self.values.append_byte(ord('"'))
        append_escaped(self.values, source, start, end)
        return self.values.append_byte(ord('"'))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def intern_name(self, name: cython.p_uchar, is_attribute: cython.bint) -> int64:
        """An XML name has no character that JSON escapes."""
        self.scratch.size = 0
        self.scratch.append_byte(ord('"'))
        if is_attribute:
            self.scratch.append_byte(ord("@"))
        append_unpadded(self.scratch, name, measure_c_string(name))
        self.scratch.append_byte(ord('"'))
        return self.keys.intern_slice(self.scratch, 0, self.scratch.size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def push_member(self, key: int64) -> cython.int:
        """The member's value is the text that was appended to `values` since the previous member."""
        self.member_keys.append(key)
        self.next_members.append(0)
        return self.member_ends.append(self.values.size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def truncate_members(self, member_count: int64) -> cython.void:
        self.member_keys.size = self.member_ends.size = self.next_members.size = member_count
        self.values.size = self.member_ends.data[member_count - 1]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def link_members(self, first: int64, stop: int64) -> cython.void:
        """Chain the members that share a key through `next_members`. Only the first of each chain keeps its key."""
        mark, entries = self.keys.next_mark(), self.keys.data
        for member in range(first, stop):
            key: int64 = self.member_keys.data[member]
            if entries[key].mark == mark:
                self.next_members.data[entries[key].slot] = member
                self.member_keys.data[member] = NO_KEY
            entries[key].mark, entries[key].slot = mark, member

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def append_chain(self, member: int64) -> int64:
        """Append the comma-separated values of the chain from `member` to `scratch`, and return their number."""
        value_count: int64 = 0
        while member:
            if value_count:
                self.scratch.append_byte(ord(","))
            self.scratch.append_slice(self.values, self.member_ends.data[member - 1], self.member_ends.data[member])
            member = self.next_members.data[member]
            value_count += 1
        return value_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def replace_members_with_object(self, first: int64) -> cython.int:
        self.link_members(first, self.member_keys.size)
        self.scratch.size = 0
        self.scratch.append_byte(ord("{"))
        for member in range(first, self.member_keys.size):
            key: int64 = self.member_keys.data[member]
            if key == NO_KEY:
                continue
            if member > first:
                self.scratch.append_byte(ord(","))
            self.scratch.append_slice(self.keys.text, self.keys.data[key].start, self.keys.data[key].end)
            if self.next_members.data[member]:
                self.scratch.append_byte(ord("["))
            if self.append_chain(member) > 1:
                self.scratch.append_byte(ord("]"))
        self.scratch.append_byte(ord("}"))
        self.truncate_members(first)
        return self.values.append_slice(self.scratch, 0, self.scratch.size)

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1)
    def close_spilled_element(self) -> cython.int:
        self.closed_elements.append(self.spill_members(self.depth))
        self.spilled_count -= 1
        return 0

    @cython.cfunc
    def get_members_stop(self, depth: int64) -> int64:
        if not 0 <= depth <= self.depth:
            raise IndexError(f"depth {depth} is out of range for {self.depth} open elements")
        return self.first_members.data[depth + 1] if depth < self.depth else self.member_keys.size

    @cython.cfunc
    def get_key_text(self, key: int64) -> bytes:
        return self.keys.text.get_bytes(self.keys.data[key].start, self.keys.data[key].end)

    def spill_members(self, depth: int64) -> list[MemberGroup]:
        """Remove and return the members of the open element at `depth`, after those of all the elements around it.

        From now on the caller builds that element's value, and gets its last members from `pop_closed_elements`.
        """
        stop: int64 = self.get_members_stop(depth)
        if self.first_members.data[depth] > 1 or depth > self.spilled_count:
            raise ValueError(f"the elements above depth={depth} must be spilled first")
        self.spilled_count = max(self.spilled_count, depth + 1)
        self.link_members(1, stop)
        groups: list[MemberGroup] = []
        for member in range(1, stop):
            if self.member_keys.data[member] != NO_KEY:
                self.scratch.size = 0
                value_count = self.append_chain(member)
                key_text = self.get_key_text(self.member_keys.data[member])
                groups.append((key_text, self.scratch.get_bytes(0, self.scratch.size), value_count))
        # The members of the deeper elements move to the bottom of the stack.
        removed_size: int64 = self.member_ends.data[stop - 1]
        self.scratch.size = 0
        self.scratch.append_slice(self.values, removed_size, self.values.size)
        self.values, self.scratch = self.scratch, self.values
        for member in range(stop, self.member_keys.size):
            self.member_keys.data[member - stop + 1] = self.member_keys.data[member]
            self.member_ends.data[member - stop + 1] = self.member_ends.data[member] - removed_size
            self.next_members.data[member - stop + 1] = 0
        self.truncate_members(self.member_keys.size - stop + 1)
        for inner_depth in range(depth + 1, self.depth + 1):
            self.first_members.data[inner_depth] -= stop - 1
        return groups

    def pop_closed_elements(self) -> list[list[MemberGroup]]:
        """Return the last members of each spilled element that has ended since the previous call, innermost first."""
        closed_elements, self.closed_elements = self.closed_elements, []
        return closed_elements

    def measure_members(self, depth: int64) -> int:
        """Return the size in bytes of the members of the open elements from `depth` on."""
        self.get_members_stop(depth)
        return self.values.size - self.member_ends.data[self.first_members.data[depth] - 1]

    def measure_open_text(self) -> int:
        return self.characters.size

    def list_open_keys(self) -> list[bytes]:
        """Return `"name":` for each open element. That of the document is empty."""
        return [self.get_key_text(self.element_keys.data[depth]) for depth in range(self.depth + 1)]

    def list_member_keys(self, depth: int64) -> list[bytes]:
        stop: int64 = self.get_members_stop(depth)
        first: int64 = self.first_members.data[depth]
        return [self.get_key_text(self.member_keys.data[member]) for member in range(first, stop)]

    def close_element(self) -> None:
        """Act as the innermost element's end tag, for a truncated document."""
        self.get_members_stop(1)
        self.end_element()

    def pop_member(self) -> bytes:
        """Remove the innermost element's last member, and return its JSON."""
        last: int64 = self.member_keys.size - 1
        if last < self.first_members.data[self.depth]:
            raise IndexError(f"the element at depth {self.depth} has no member")
        text = self.values.get_bytes(self.member_ends.data[last - 1], self.values.size)
        self.truncate_members(last)
        return text


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def skip_xml_whitespace(text: cython.p_uchar, offset: int64, end: int64) -> int64:
    while offset < end and text[offset] in b" \t\r\n":
        offset += 1
    return offset


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def measure_c_string(text: cython.p_uchar) -> int64:
    size: int64 = 0
    while text[size]:
        size += 1
    return size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_unpadded(output: ByteBuffer, source: cython.p_uchar, size: int64) -> cython.int:
    """Append `source[:size]` without reading past it."""
    output.reserve(size)
    if cython.compiled:
        memcpy(cython.address(output.data[output.size]), source, size)
    else:
        output.data[output.size : output.size + size] = source[:size]
    output.size += size
    return 0
