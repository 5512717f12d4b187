"""Folders of text files, Word documents and PDFs. What cannot be read must never look clean."""

import codecs
import io
import re
import zipfile
from pathlib import Path

import pytest

from support import METRO, RIVER, dedup, record, texts, write

PICTURE = "<w:p><w:r><w:drawing><a:blip/></w:drawing></w:r></w:p>"


def paragraph(text: str) -> str:
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(body: str, part: str = "word/document.xml") -> bytes:
    spaces = {
        "w": "wordprocessingml/2006/main",
        "a": "drawingml/2006/main",
        "mc": "markup-compatibility/2006",
    }
    declared = " ".join(f'xmlns:{key}="http://schemas.openxmlformats.org/{path}"' for key, path in spaces.items())
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(part, f"<w:document {declared}><w:body>{body}</w:body></w:document>")
    return stream.getvalue()


def pdf(*pages: str, broken_page: int | None = None, is_embedded: bool = True) -> bytes:
    """Pages of 20 characters a line. Word and WPS embed a font with a map to Unicode; web forms only name theirs."""

    def stream(content: str) -> str:
        return f"<</Length {len(content)}>>\nstream\n{content}\nendstream"

    def content(page: str) -> str:
        lines = ("".join(glyphs[c] for c in line) for line in re.findall(".{1,20}", page))
        return "BT /F1 12 Tf 14 TL 50 800 Td " + " ".join(f"<{line}> Tj T*" for line in lines) + " ET"

    characters = sorted(set("".join(pages)))
    glyphs = {c: f"{number if is_embedded else ord(c):04X}" for number, c in enumerate(characters, 1)}
    encoding = "Identity-H/ToUnicode 5 0 R" if is_embedded else "UniGB-UCS2-H"
    mapping = "".join(f"1 beginbfchar\n<{glyph}> <{ord(c):04X}>\nendbfchar\n" for c, glyph in glyphs.items())
    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Type/Font/Subtype/Type0/BaseFont/SimSun/Encoding/{encoding}/DescendantFonts[4 0 R]>>",
        "<</Type/Font/Subtype/CIDFontType2/BaseFont/SimSun/DW 1000/FontDescriptor<</FontName/SimSun>>>>",
        stream(f"begincmap\n1 begincodespacerange\n<0000> <FFFF>\nendcodespacerange\n{mapping}endcmap"),
    ]
    for number, page in enumerate(pages):
        size = "" if number == broken_page else "/MediaBox[0 0 595 842]"
        objects.append(
            f"<</Type/Page/Parent 2 0 R{size}/Resources<</Font<</F1 3 0 R>>>>/Contents {7 + 2 * number} 0 R>>"
        )
        objects.append(stream(content(page)))
    file, offsets = "%PDF-1.5\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    count = len(objects) + 1
    trailer = f"trailer\n<</Size {count}/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF\n"
    return f"{file}xref\n0 {count}\n0000000000 65535 f \n{offsets}{trailer}".encode()


def test_one_text_in_every_form_and_encoding() -> None:
    files = {
        "2023/ansi.txt": RIVER.encode("gbk"),
        "2023/notes.md": RIVER.encode(),
        "BOM.TXT": RIVER.encode("utf-8-sig"),
        "unicode.txt": codecs.BOM_UTF16_LE + RIVER.encode("utf-16-le"),
        "unicode-big-endian.txt": codecs.BOM_UTF16_BE + RIVER.encode("utf-16-be"),
        "申报书.docx": docx(paragraph(RIVER)),
        "web.docx": docx(paragraph(RIVER), "word/document2.xml"),
        "renamed.doc": docx(paragraph(RIVER)),
        "申报书.pdf": pdf(RIVER),
        "web-form.pdf": pdf(RIVER, is_embedded=False),
    }
    for name, content in files.items():
        write(f"folder/{name}", content)
    for clutter in ["~$申报书.docx", "Thumbs.db", ".DS_Store", "__MACOSX/._申报书.pdf"]:
        write(f"folder/{clutter}", b"\0\1")
    assert texts("folder") == dict.fromkeys(files, RIVER)


@pytest.mark.parametrize(
    "text", ["联通", "同意", "黄河治理", "𠮷田先生的报告", "Report of 黄河 " + "soil and water " * 400], ids=len
)
def test_little_chinese_in_gb18030(text: str) -> None:
    assert texts(write("a.txt", text.encode("gb18030"))) == {"a.txt": text}


def test_word_gives_the_wording_once() -> None:
    box = f"<mc:Choice>{paragraph('框')}</mc:Choice><mc:Fallback>{paragraph('框')}</mc:Fallback>"
    body = (
        "<w:p><w:r><w:t>甲&amp;</w:t><w:tab/><w:t>乙</w:t></w:r><w:del><w:r><w:delText>删</w:delText></w:r></w:del>"
        "<w:moveFrom><w:r><w:t>移</w:t></w:r></w:moveFrom><w:moveTo><w:r><w:t>移</w:t></w:r></w:moveTo>"
        "<w:r><w:ruby><w:rt><w:r><w:t>hé</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>河</w:t></w:r></w:rubyBase></w:ruby>"
        f"</w:r></w:p><w:tbl><w:tr><w:tc>{paragraph(RIVER)}</w:tc></w:tr></w:tbl>{PICTURE}"
        f"<mc:AlternateContent>{box}</mc:AlternateContent>"
    )
    assert texts(write("a.docx", docx(body))) == {"a.docx": f"甲&\t乙移河\n{RIVER}\n\n框"}


def test_a_pdf_may_have_a_scanned_page() -> None:
    assert texts(write("a.pdf", pdf(RIVER, METRO, ""))) == {"a.pdf": f"{RIVER}\n{METRO}"}


def test_a_pdf_loses_its_headers_and_page_numbers_but_no_figures() -> None:
    bodies = [f"{RIVER}\n合计300万元。", f"{METRO}\n合计450万元。"]
    pages = [f"2024年度申报书\n{body}\n第 {number} 页 共 2 页" for number, body in enumerate(bodies, 1)]
    [text] = texts(write("a.pdf", pdf(*pages))).values()
    assert str(text).split() == "\n".join(bodies).split()


def test_what_cannot_be_read_never_looks_clean() -> None:
    files = {
        "scan.pdf": pdf("", ""),
        "watermarked-scan.pdf": pdf("Scanned by CamScanner", "Scanned by CamScanner"),
        "scan-with-a-cover.pdf": pdf(RIVER, "", "", ""),
        "broken-page.pdf": pdf(RIVER, METRO, broken_page=1),
        "cut-short.pdf": pdf(RIVER)[:300],
        "scan.docx": docx(PICTURE),
        "titled-scan.docx": docx(paragraph("附件一：项目申报书") + PICTURE * 5),
        "embedded-html.docx": docx(paragraph(METRO) + "<w:altChunk/>"),
        "old.doc": bytes.fromhex("d0cf11e0a1b11ae1") + RIVER.encode("utf-16-le"),
        "rich.rtf": rb"{\rtf1 text}",
        "photo.jpg": b"\xff\xd8\xff\xe0",
        "damaged.txt": RIVER.encode()[:-2],
        "damaged-early.txt": b"\xff" + RIVER.encode(),
        "no-mark.txt": f"1. {RIVER}".encode("utf-16-le"),
    }
    for name, content in {**files, "good.txt": RIVER.encode(), "blank.txt": b""}.items():
        write(f"folder/{name}", content)
    found = {row["id"]: (row["status"], row["overlap_rate"]) for row in dedup("folder", "--pipeline", "audit")}
    assert found == dict.fromkeys(files, ("unreadable", None)) | {"good.txt": ("ok", 0), "blank.txt": ("empty", None)}


def test_a_readme_beside_tables_is_skipped_and_named() -> None:
    write("folder/a.csv", f"id,text\n1,{RIVER}\n")
    write("folder/README.md", METRO)
    assert texts("folder") == {"1": RIVER}
    assert [Path(name).name for name in record("out")["skipped"]] == ["README.md"]
