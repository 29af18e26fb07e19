"""Passing the events of the standard library's expat parser to an `ElementBuilder`.

Compiled, expat calls the handlers directly, without the GIL, through the C API that pyexpat exports for ElementTree.
Uncompiled, pyexpat's own parser calls the same handlers. That API cannot stop a parser, so after a handler has raised
an exception, the handlers ignore the remaining events.
"""

import cython
from cython import longlong as int64

if cython.compiled:
    from cython.cimports.cpython.pycapsule import PyCapsule_GetPointer
else:
    from splitwright.core.kernel.elements import ElementBuilder

# The start of `struct PyExpat_CAPI` in CPython's pyexpat.h, which only ever grows at its end.
ExpatApi = cython.struct(
    magic=cython.p_char,
    size=cython.int,
    major_version=cython.int,
    minor_version=cython.int,
    micro_version=cython.int,
    ErrorString=cython.p_void,
    GetErrorCode=cython.p_void,
    GetErrorColumnNumber=cython.p_void,
    GetErrorLineNumber=cython.p_void,
    Parse=cython.p_void,
    ParserCreate_MM=cython.p_void,
    ParserFree=cython.p_void,
    SetCharacterDataHandler=cython.p_void,
    SetCommentHandler=cython.p_void,
    SetDefaultHandlerExpand=cython.p_void,
    SetElementHandler=cython.p_void,
    SetNamespaceDeclHandler=cython.p_void,
    SetProcessingInstructionHandler=cython.p_void,
    SetUnknownEncodingHandler=cython.p_void,
    SetUserData=cython.p_void,
)


class ElementDepthError(ValueError):
    """Elements are nested more deeply than the builder's `max_depth`."""


class ExternalEntityError(ValueError):
    """The document refers to an external entity. The argument is its name."""


@cython.final
@cython.cclass
class ExpatParser:
    """Parses UTF-8, whatever the document declares."""

    event_count = cython.declare(int64, visibility="readonly")
    builder: ElementBuilder
    has_failed: cython.bint
    """It is set during each handler, so it stays set if the handler raises an exception."""
    error_position: tuple[int, int] | None
    api: ExpatApi
    parser: cython.p_void

    def __init__(self, builder: ElementBuilder) -> None:
        import pyexpat

        self.builder, self.event_count, self.has_failed, self.error_position = builder, 0, False, None
        if cython.compiled:
            address = PyCapsule_GetPointer(pyexpat.expat_CAPI, b"pyexpat.expat_CAPI")
            # This is a copy, since at exit the capsule may be freed before the parser.
            api = self.api = cython.cast(cython.pointer[ExpatApi], address)[0]
            if cython.cast(bytes, api.magic) != b"pyexpat.expat_CAPI 1.1":
                raise ImportError(f"pyexpat has the unsupported C API {cython.cast(bytes, api.magic)!r}")
            create = cython.cast("void *(*)(const char *, void *, void *) noexcept", api.ParserCreate_MM)
            self.parser = create(b"utf-8", cython.NULL, cython.NULL)
            if not self.parser:
                raise MemoryError
            set_expat_pointer(api.SetUserData, self.parser, cython.cast(cython.p_void, self))
            set_expat_pointer(api.SetCharacterDataHandler, self.parser, cython.cast(cython.p_void, handle_xml_text))
            set_expat_pointer(api.SetDefaultHandlerExpand, self.parser, cython.cast(cython.p_void, handle_xml_markup))
            cython.cast("void (*)(void *, void *, void *) noexcept", api.SetElementHandler)(
                self.parser, cython.cast(cython.p_void, handle_start_tag), cython.cast(cython.p_void, handle_end_tag)
            )
        else:
            parser = self.parser = pyexpat.ParserCreate("utf-8")
            parser.ordered_attributes = True
            parser.CharacterDataHandler = lambda text: handle_xml_text(self, text.encode(), len(text.encode()))
            parser.DefaultHandlerExpand = lambda text: handle_xml_markup(self, text.encode(), len(text.encode()))
            parser.EndElementHandler = lambda name: handle_end_tag(self, name.encode() + b"\0")
            parser.StartElementHandler = lambda name, attributes: handle_start_tag(
                self, name.encode() + b"\0", [*(text.encode() + b"\0" for text in attributes), None]
            )

    def __dealloc__(self) -> None:
        if self.parser:
            cython.cast("void (*)(void *) noexcept", self.api.ParserFree)(self.parser)

    @cython.show_performance_hints(False)
    def parse(self, data: bytes, is_final: cython.bint) -> int:
        """Parse the next part of the document, and return 0 or expat's error code."""
        if self.has_failed or len(data) >> 30:
            raise ValueError("the parser has failed, or data is 1 GB or longer")
        if cython.compiled:
            text: cython.p_char = data
            size: cython.int = len(data)
            # `except *` raises the exception that a handler has left pending.
            parse = cython.cast("int (*)(void *, const char *, int, int) except * nogil", self.api.Parse)
            with cython.nogil:
                parse(self.parser, text, size, is_final)
            return cython.cast("int (*)(void *) noexcept", self.api.GetErrorCode)(self.parser)
        else:  # noqa: RET505 - Cython would warn about unreachable code
            from pyexpat import ExpatError

            try:
                self.parser.Parse(data, is_final)
            except ExpatError as error:
                return error.code
            return 0

    def get_position(self) -> tuple[int, int]:
        """Return the line, from 1, and the column, from 0, of the error or else of the last event."""
        if self.error_position:
            return self.error_position
        if cython.compiled:
            return (
                cython.cast("unsigned long (*)(void *) noexcept", self.api.GetErrorLineNumber)(self.parser),
                cython.cast("unsigned long (*)(void *) noexcept", self.api.GetErrorColumnNumber)(self.parser),
            )
        else:  # noqa: RET505 - Cython would warn about unreachable code
            return self.parser.CurrentLineNumber, self.parser.CurrentColumnNumber

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def begin_event(self) -> cython.bint:
        """Return whether to handle the event."""
        is_handled: cython.bint = not self.has_failed
        self.has_failed = True
        self.event_count += 1
        return is_handled


@cython.cfunc
def set_expat_pointer(setter: cython.p_void, parser: cython.p_void, pointer: cython.p_void) -> cython.void:
    cython.cast("void (*)(void *, void *) noexcept", setter)(parser, pointer)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=True)
@cython.show_performance_hints(False)
def handle_start_tag(parser: ExpatParser, name: cython.p_uchar, attributes: cython.pp_uchar) -> cython.void:
    """`attributes` has alternating names and values, followed by NULL."""
    if parser.begin_event():
        if parser.builder.depth == parser.builder.max_depth:
            with cython.gil:
                parser.error_position = parser.get_position()
                raise ElementDepthError(f"depth exceeds max_depth={parser.builder.max_depth}")
        parser.builder.start_element(name)
        index: int64 = 0
        while attributes[index]:
            parser.builder.add_attribute(attributes[index], attributes[index + 1])
            index += 2
        parser.has_failed = False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=True)
@cython.show_performance_hints(False)
def handle_end_tag(parser: ExpatParser, name: cython.p_uchar) -> cython.void:
    if parser.begin_event():
        if parser.builder.depth:
            parser.builder.end_element()
        parser.has_failed = False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=True)
@cython.show_performance_hints(False)
def handle_xml_text(parser: ExpatParser, text: cython.p_uchar, size: cython.int) -> cython.void:
    if parser.begin_event():
        parser.builder.add_text(text, size)
        parser.has_failed = False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=True)
@cython.show_performance_hints(False)
def handle_xml_markup(parser: ExpatParser, text: cython.p_uchar, size: cython.int) -> cython.void:
    """Receives all other markup. In an element, only `<![CDATA[` and `&name;` for an external entity matter."""
    if parser.begin_event():
        if parser.builder.depth and size > 2:
            if text[0] == ord("&"):
                with cython.gil:
                    parser.error_position = parser.get_position()
                    raise ExternalEntityError(text[1 : size - 1].decode("utf-8"))
            parser.builder.has_cdata |= text[1] == ord("!") and text[2] == ord("[")
        parser.has_failed = False
