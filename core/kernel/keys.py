"""Object keys, interned as small integers so that kernels compare them without reading text.

Each spelling of a key has its own id. Spellings of one name, such as `"geo"` and `"g\\u0065o"`, have the same `name`,
which is the id of the spelling with the fewest escapes. A key that was joined from two others, such as `order` and
`id`, refers to both. That is how a flattened column keeps its source path. A key that was joined without a
separator has the text of its leaf, and its prefix is a tag, which no output shows.
"""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, fill_array
    from splitwright.core.kernel.buffers import (
        ByteBuffer,
        are_bytes_equal,
        choose_capacity,
        hash_slice,
        mix_hash,
        resize_storage,
    )
    from splitwright.core.kernel.constants import MAX_TAPE_SIZE, NAME_BIT_COUNT, NO_KEY, RESIZES_EXACTLY
    from splitwright.core.kernel.escapes import append_encoded, append_escaped, append_unescaped, decode_string

Key = cython.struct(
    # One of `NAME_BIT_COUNT` bits, which is the same for all keys of one name.
    name_bit=uint64,
    hash=uint64,
    # Scratch fields for one kernel call. `slot` is valid if `mark` has the call's value from `next_mark`.
    mark=int64,
    slot=int64,
    # The range of `"key":` in `KeyTable.text`.
    start=cython.int,
    end=cython.int,
    name=cython.int,
    # Another key has this one as its `name`.
    has_aliases=cython.bint,
    # The parts of a joined key, or NO_KEY.
    prefix=cython.int,
    separator=cython.int,
    leaf=cython.int,
    # The joined key that this key was last the leaf of.
    last_joined=cython.int,
)

# Python randomizes string hashes per process, so an input cannot be crafted to collide in the table.
HASH_SEED = cython.declare(uint64, hash("KeyTable") & 0xFFFFFFFFFFFFFFFF)


@cython.final
@cython.cclass
class KeyTable:
    storage: bytearray
    data: cython.pointer[Key]
    size: int64
    capacity: int64
    text: ByteBuffer
    scratch: ByteBuffer
    key_buffer: ByteBuffer
    buckets: IntArray
    last_mark: int64
    ids_by_name: dict[str, int]
    names_by_id: dict[int, str]

    def __init__(self) -> None:
        self.storage = bytearray()
        self.size = self.capacity = self.last_mark = 0
        self.text, self.scratch, self.key_buffer = ByteBuffer(512), ByteBuffer(64), ByteBuffer(64)
        self.ids_by_name, self.names_by_id = {}, {}
        if not cython.compiled:
            self.data = []
        self.grow()
        self.add_entry(0, 0, 0)

    def __len__(self) -> int:
        return self.size

    def get_id(self, name: str) -> int:
        """Return the id of `name`, adding it if necessary."""
        key = self.ids_by_name.get(name)
        if key is None:
            self.key_buffer.size = 0
            append_encoded(self.key_buffer, name, self.scratch)
            key = self.ids_by_name[name] = self.intern_slice(self.key_buffer, 0, self.key_buffer.size)
        return key

    def find_id(self, name: str) -> int:
        """Return the id of `name`, or NO_KEY if no key has that name."""
        key = self.ids_by_name.get(name)
        if key is None:
            self.key_buffer.size = 0
            append_encoded(self.key_buffer, name, self.scratch)
            key = self.find_slice(self.key_buffer, 0, self.key_buffer.size)
        return key

    def get_name(self, key: int64) -> str:
        name = self.names_by_id.get(key)
        if name is None:
            self.check_id(key)
            name = decode_string(self.text, self.data[key].start, self.data[key].end - 1, self.scratch)
            self.names_by_id[key] = name
        return name

    def get_parts(self, key: int64) -> tuple[int, int] | None:
        """Return the ids of a joined key's prefix and leaf, or None for any other key."""
        if tagged := self.get_tag(key):
            return self.get_parts(tagged[1])
        return (self.data[key].prefix, self.data[key].leaf) if self.data[key].prefix else None

    def get_tag(self, key: int64) -> tuple[int, int] | None:
        """Return the ids of a tagged key's tag and of the key without that tag, or None for any other key."""
        self.check_id(key)
        if self.data[key].prefix and not self.data[key].separator:
            return self.data[key].prefix, self.data[key].leaf
        return None

    @cython.cfunc
    def check_id(self, key: int64) -> cython.int:
        if not NO_KEY < key < self.size:
            raise IndexError(f"key id {key} is out of range for {self.size} keys")
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def next_mark(self) -> int64:
        self.last_mark += 1
        return self.last_mark

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1)
    def grow(self) -> cython.int:
        """Double the capacity, and rebuild the open-addressing hash table so that it stays at most half full."""
        capacity = choose_capacity(self.capacity, max(2 * self.capacity, 1 if RESIZES_EXACTLY else 64), MAX_TAPE_SIZE)
        if cython.compiled:
            address = resize_storage(self.storage, capacity * cython.sizeof(Key))
            self.data = cython.cast(cython.pointer[Key], address)
        else:
            self.data.extend(Key() for _ in range(capacity - len(self.data)))
        self.buckets = fill_array(NO_KEY, 2 * capacity)
        self.capacity = capacity
        for key in range(1, self.size):
            self.insert_bucket(key)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def insert_bucket(self, key: int64) -> cython.int:
        bucket: int64 = self.data[key].hash & (self.buckets.size - 1)
        while self.buckets.data[bucket]:
            bucket = (bucket + 1) & (self.buckets.size - 1)
        self.buckets.data[bucket] = key
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_entry(self, key_hash: uint64, start: int64, end: int64) -> int64:
        if self.size == self.capacity:
            self.grow()
        key = self.size
        self.size += 1
        entries = self.data
        entries[key].hash, entries[key].start, entries[key].end = key_hash, start, end
        entries[key].name, entries[key].name_bit = key, cython.cast(uint64, 1) << key % NAME_BIT_COUNT
        entries[key].mark = entries[key].slot = entries[key].has_aliases = 0
        entries[key].prefix = entries[key].separator = entries[key].leaf = entries[key].last_joined = NO_KEY
        self.insert_bucket(key)
        return key

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def find_slice(self, source: ByteBuffer, start: int64, end: int64) -> int64:
        """Return the id of the bytes `source[start:end]`, or NO_KEY."""
        key_hash = hash_slice(HASH_SEED, source.data, start, end)
        bucket: int64 = key_hash & (self.buckets.size - 1)
        while self.buckets.data[bucket]:
            key = self.buckets.data[bucket]
            if (
                self.data[key].hash == key_hash
                and not self.data[key].prefix
                and self.data[key].end - self.data[key].start - 1 == end - start
                and are_bytes_equal(self.text.data, self.data[key].start, source.data, start, end - start)
            ):
                return key
            bucket = (bucket + 1) & (self.buckets.size - 1)
        return NO_KEY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def intern_slice(self, source: ByteBuffer, start: int64, end: int64) -> int64:
        """As `find_slice`, but add the bytes if they are new. Ids are consecutive, in order of first appearance."""
        key = self.find_slice(source, start, end)
        if key:
            return key
        key_hash = hash_slice(HASH_SEED, source.data, start, end)
        text_start = self.text.size
        self.text.append_slice(source, start, end)
        self.text.append_byte(ord(":"))
        return self.add_entry(key_hash, text_start, self.text.size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def intern_key(self, source: ByteBuffer, start: int64, end: int64, has_escapes: cython.bint) -> int64:
        """Return the id of the JSON string `source[start:end]`, and give a new key its `name`."""
        first_new_key = self.size
        key = self.intern_slice(source, start, end)
        if has_escapes and key == first_new_key:
            self.scratch.size = self.key_buffer.size = 0
            append_unescaped(self.scratch, source, start + 1, end - 1)
            self.key_buffer.append_byte(ord('"'))
            append_escaped(self.key_buffer, self.scratch, 0, self.scratch.size)
            self.key_buffer.append_byte(ord('"'))
            name = self.intern_slice(self.key_buffer, 0, self.key_buffer.size)
            self.set_name(key, name)
        return key

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def join_keys(self, prefix: int64, separator: int64, leaf: int64) -> int64:
        """Return the id of the key that joins three others: `order`, `.` and `id` give `order.id`."""
        key: int64 = self.data[leaf].last_joined
        if cython.unlikely(self.data[key].prefix != prefix or self.data[key].separator != separator):
            key = self.find_joined_key(prefix, separator, leaf)
            self.data[leaf].last_joined = key
        return key

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def find_joined_key(self, prefix: int64, separator: int64, leaf: int64) -> int64:
        key_hash = mix_hash(HASH_SEED, (prefix << 32) ^ (separator << 20) ^ leaf)
        bucket: int64 = key_hash & (self.buckets.size - 1)
        while self.buckets.data[bucket]:
            key = self.buckets.data[bucket]
            if (
                self.data[key].leaf == leaf
                and self.data[key].prefix == prefix
                and self.data[key].separator == separator
            ):
                return key
            bucket = (bucket + 1) & (self.buckets.size - 1)
        return self.add_joined_key(key_hash, prefix, separator, leaf)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_joined_key(self, key_hash: uint64, prefix: int64, separator: int64, leaf: int64) -> int64:
        literal: int64 = leaf
        if separator:
            self.key_buffer.size = 0
            self.key_buffer.append_byte(ord('"'))
            for index in range(3):
                part: int64 = self.data[prefix if index == 0 else separator if index == 1 else leaf].name
                self.key_buffer.append_slice(self.text, self.data[part].start + 1, self.data[part].end - 2)
            self.key_buffer.append_byte(ord('"'))
            literal = self.intern_slice(self.key_buffer, 0, self.key_buffer.size)
        name: int64 = self.data[literal].name
        key = self.add_entry(key_hash, self.data[literal].start, self.data[literal].end)
        self.set_name(key, name)
        self.data[key].prefix, self.data[key].separator, self.data[key].leaf = prefix, separator, leaf
        return key

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_name(self, key: int64, name: int64) -> cython.int:
        self.data[key].name, self.data[key].name_bit, self.data[name].has_aliases = name, self.data[name].name_bit, True
        return 0
