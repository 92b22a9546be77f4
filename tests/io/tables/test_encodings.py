import pytest

from engine.errors import InputError
from engine.io.tables.open import read_sheets
from engine.io.tables.streams import text_form

GREEK = ["NFκB", "TNFα", "TGF-β1", "β-catenin", "ΔlexA"]
WESTERN = ["µ", "5 µM", "37 °C", "Müller", "é", "IL-6 – high"]


@pytest.mark.parametrize("rows", [0, 3, 2000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_keep_their_letters(write, encoding, rows):
    for name in WESTERN if encoding == "cp1252" else GREEK + WESTERN:
        for header in ([name, "b"], ["a", name], [name, name]):
            path = write(",".join(header) + "\n1.5,2" * rows, encoding=encoding)
            assert next(read_sheets(path)[0].rows()) == header


@pytest.mark.parametrize(("encoding", "megabytes"), [("cp1252", 6), ("utf-8", 11), ("cp1252", 11)])
def test_first_accented_letter_may_come_late(read, cells, encoding, megabytes):
    header, *rows = cells.to_csv(index=False).splitlines(keepends=True)
    early = "".join(rows[:300])
    text = header + early * (megabytes * 10**6 // len(early)) + "".join(rows[300:])
    assert read(text, encoding=encoding).data.conditions == ("control", "PMA 5 µM")


@pytest.mark.parametrize("content", [b"a,b\n1,2\n\0\0\0", b"a,b\n\x81\x8d,2\n"])
def test_what_is_no_text_is_refused(read, content):
    with pytest.raises(InputError, match="not a text table"):
        read(content)


def test_mark_of_utf_8_before_a_comment_is_no_text(write):
    path = write('# Licence: "free\nTGF-β1\tB\t1\n' * 20, encoding="utf-8-sig")
    assert text_form(path).encoding == "utf_8_sig"
