"""The fonts of figures and of pictures of models."""

from contextlib import suppress

from matplotlib import font_manager

FONT = "DejaVu Sans"  # comes with matplotlib
_REGULAR = 400  # a font's weight


def fonts_for(text: str) -> list[str]:
    """Choose the default font, and then installed ones until each letter of the text has a glyph."""
    installed = sorted(
        font_manager.fontManager.ttflist,
        key=lambda font: (font.name != FONT, font.weight != _REGULAR, "Sans" not in font.name, font.name),
    )
    chosen, missing = [FONT], {ord(letter) for letter in set(text) if letter.isprintable()}
    for font in installed:
        # matplotlib's last resort has a box for every letter.
        is_plain = font.style == "normal" and (font.name != FONT or font.weight == _REGULAR)
        if missing and is_plain and "Last Resort" not in font.name:
            with suppress(OSError):  # it was removed after matplotlib listed it
                if covered := set(filter(font_manager.get_font(font.fname).get_char_index, missing)):
                    chosen.append(font.name)
                    missing -= covered
    return list(dict.fromkeys(chosen))
