import codecs

import pytest

from augment import AugscopeError
from augment.core.text import decode_text


@pytest.mark.parametrize(
    ("text", "mark", "encoding"),
    [
        ("café 猫 😀", b"", "utf-8"),
        ("café 猫 😀", codecs.BOM_UTF8, "utf-8"),
        ("café 猫 😀", codecs.BOM_UTF16_LE, "utf-16-le"),
        ("café 猫 😀", codecs.BOM_UTF16_BE, "utf-16-be"),
        ("호랑이", codecs.BOM_UTF8, "utf-8"),  # It starts with the byte that CESU-8 is known by.
        ("“colibrí” À 5 €", b"", "cp1252"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_text_comes_back_as_it_was_typed(text, mark, encoding, line_end):
    assert decode_text(mark + f"{text}{line_end}dog{line_end}".encode(encoding)) == f"{text}\ndog\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "macroman"])
def test_an_old_macs_lines_and_letters_are_read(encoding):
    assert decode_text("café\rdog\r".encode(encoding)) == "café\ndog\n"


def test_javas_pairs_of_surrogates_are_one_character():
    assert decode_text("\ud83d\ude00".encode(errors="surrogatepass")) == "😀"


def test_the_end_of_file_mark_of_dos_is_dropped():
    assert decode_text(b"cat\r\n\x1a") == "cat\n"


def test_utf8_that_is_cut_in_a_character_keeps_its_ascii():
    assert decode_text("<annotation>猫".encode()[:-1]).startswith("<annotation>")


def test_damaged_utf16_is_refused_with_its_name_and_place():
    with pytest.raises(AugscopeError, match=r"a\.csv starts as UTF-16, but is damaged at byte 6\. Save it again"):
        decode_text("cat".encode("utf-16")[:-1], "a.csv")
