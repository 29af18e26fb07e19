"""Colours, fonts and icons, in light and dark."""

from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from string import Template

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QWidget,
)

from splitwright import resources

RESOURCES = Path(resources.__file__).parent
APPEARANCES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
_MONOSPACE_FAMILIES = [
    "JetBrains Mono",
    "SF Mono",
    "Menlo",
    "Cascadia Mono",
    "Consolas",
    "Noto Sans Mono",
    "DejaVu Sans Mono",
]
_SMALL_FONT_SCALE = 0.9


@dataclass(frozen=True, eq=False)
class Theme:
    surface: str = "#ffffff"
    panel: str = "#f7f8fa"
    field: str = "#ffffff"
    raised: str = "#ffffff"
    track: str = "#e9ebf0"
    hover: str = "#eef0f4"
    separator: str = "#e5e7ed"
    border: str = "#d0d4de"
    text: str = "#1c2030"
    muted: str = "#606880"
    faint: str = "#8f96a8"
    accent: str = "#5159dd"
    accent_hover: str = "#444bc9"
    accent_text: str = "#4850d4"
    accent_soft: str = "#b4b8f2"
    accent_background: str = "#e9ebfd"
    error: str = "#bf3a27"
    error_background: str = "#ffebe6"
    warning: str = "#8a5a00"
    warning_background: str = "#fdf2d8"
    string: str = "#11734f"
    number: str = "#1b62bd"
    keyword: str = "#9340b8"


LIGHT = Theme()
DARK = Theme(
    surface="#16181f",
    panel="#1c1f28",
    field="#232733",
    raised="#323746",
    track="#0e1015",
    hover="#2a2f3c",
    separator="#2a2e3a",
    border="#3b4152",
    text="#e6e8ef",
    muted="#9ca4b8",
    faint="#6f778b",
    accent="#5c64e6",
    accent_hover="#6b72ee",
    accent_text="#a3a9ff",
    accent_soft="#4a4f94",
    accent_background="#2b2f55",
    error="#ff9580",
    error_background="#3d2523",
    warning="#efc069",
    warning_background="#372f1c",
    string="#7fd4ab",
    number="#82b8ff",
    keyword="#d6a2f2",
)
_current: Theme | None = None


def get_theme() -> Theme:
    return _current or LIGHT


@cache
def set_default_font() -> None:
    """Set the application font. Call it before creating widgets, which is faster before `apply_appearance`."""
    QApplication.setFont(_get_interface_font())


def apply_appearance(appearance: str) -> None:
    """Apply the palette and the style sheet. `appearance` is a key of APPEARANCES."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if appearance == "dark" or (appearance == "system" and system_is_dark) else LIGHT
    if theme is _current:
        return
    _current = theme
    size = app.font().pointSizeF()
    sheet = Template((RESOURCES / "styles/window.qss").read_text("utf-8"))
    sizes = {"small": f"{size * _SMALL_FONT_SCALE:.2f}pt", "large": f"{size * 1.2:.2f}pt"}
    app.setPalette(_make_palette(theme))
    app.setStyleSheet(sheet.substitute(asdict(theme), icons=(RESOURCES / "icons").as_posix(), **sizes))


def _get_interface_font() -> QFont:
    font = QApplication.font()
    if font.family() in ("Sans Serif", "DejaVu Sans"):  # Qt's fallbacks, used when the desktop sets no font.
        font.setFamilies(["Inter", "Noto Sans", "Cantarell", font.family()])
    font.setPointSizeF(max(font.pointSizeF(), 9.75))
    return font


def _make_palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.field), QColor(theme.surface))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    colors = dict.fromkeys(texts, theme.text) | {
        role.Base: theme.field,
        role.PlaceholderText: theme.faint,
        role.Highlight: theme.accent_soft,
        role.Link: theme.accent_text,
    }
    for name, value in colors.items():
        palette.setColor(name, QColor(value))
    for name in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, name, QColor(theme.faint))
    return palette


@cache
def get_monospace_font() -> QFont:
    font = QFont()
    font.setFamilies([*_MONOSPACE_FAMILIES, QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()])
    font.setPointSizeF(QApplication.font().pointSizeF() * 0.93)
    return font


@cache
def get_small_font() -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * _SMALL_FONT_SCALE)
    return font


@cache
def get_icon(name: str) -> QIcon:
    """Load an icon from the resources. Icons use a gray that suits both themes."""
    return QIcon(str(RESOURCES / f"icons/{name}.svg"))


def make_dimmable_icon(name: str) -> QIcon:
    """Return an icon that fades when disabled. Qt's default effect would brighten it in the dark theme."""
    icon = QIcon()
    for side, (mode, opacity) in product((16, 32, 48), [(QIcon.Mode.Normal, 1), (QIcon.Mode.Disabled, 0.35)]):
        pixmap = QPixmap(side, side)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setOpacity(opacity)
            get_icon(name).paint(painter, pixmap.rect())
        icon.addPixmap(pixmap, mode)
    return icon


def paint_icon(painter: QPainter, name: str, rect: QRect, color: str) -> None:
    pixel_ratio = painter.device().devicePixelRatioF()
    painter.drawPixmap(rect, _render_icon(name, rect.width(), rect.height(), pixel_ratio, color))


@lru_cache(maxsize=64)
def _render_icon(name: str, width: int, height: int, pixel_ratio: float, color: str) -> QPixmap:
    pixmap = get_icon(name).pixmap(QSize(width, height), pixel_ratio)
    with QPainter(pixmap) as tint:
        tint.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        tint.fillRect(pixmap.rect(), QColor(color))
    return pixmap


def set_role(widget: QWidget, role: str) -> None:
    """Set the `role` property, which the style sheet's selectors match."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            # This polishes the widget again. `widget.style()` would load QStyle's bindings, which takes 35 ms.
            widget.setStyleSheet("* {}")
