"""Workbooks, with the titles, formats and extra sheets that people give them."""

from datetime import date

import openpyxl
import xlsxwriter
import xlwt

from support import METRO, RICE, RIVER, dedup, refusal, texts, write


def workbook(**sheets: list[list[object]]) -> str:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def test_cells_are_read_as_they_are_shown() -> None:
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet, padded = book.add_worksheet(), book.add_format({"num_format": "0000"})
        sheet.merge_range("B1:D1", "2024年度申报汇总表")
        sheet.write_row("B3", ["ID ", "Text", "日期"])
        sheet.write_row("B4", ["007", RIVER])
        sheet.write_datetime("D4", date(2024, 3, 5), book.add_format({"num_format": 'yyyy"年"m"月"d"日"'}))
        sheet.write_number("B6", 12, padded)
        sheet.write_rich_string("C6", RICE[:3], book.add_format({"bold": True}), RICE[3:])
        sheet.write_number("B7", 202400010001)
        sheet.write_formula("C7", "=Z1", None, METRO)
        sheet.write_blank("B8", None, padded)
        book.add_chartsheet().set_chart(chart := book.add_chart({"type": "bar"}))
        chart.add_series({"values": "=Sheet1!$B$6:$B$7"})
    found = dedup("a.xlsx", "--carry", "text", "--carry", "日期")
    assert [(row["id"], row["text"], row["日期"]) for row in found] == [
        ("007", RIVER, "2024-03-05"),
        ("0012", RICE, None),
        ("202400010001", METRO, None),
    ]


def test_every_sheet_with_texts_is_read() -> None:
    path = workbook(说明=[["请勿改动表头"]], 面上=[["id", "text"], [1, RIVER]], 青年=[["text", "id"], [METRO, 2]])
    assert texts(path) == {"1": RIVER, "2": METRO}


def test_a_sheet_with_texts_and_no_ids_is_not_passed_over() -> None:
    path = workbook(面上=[["id", "text"], [1, RIVER]], 青年=[["编号", "text"], [2, METRO]])
    assert '(sheet 青年) has no column "id"' in refusal(path)


def test_the_old_binary_format() -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("表")
    for row, column, value in [(0, 0, "id"), (0, 1, "text"), (1, 0, 5), (1, 1, RIVER)]:
        sheet.write(row, column, value)
    book.save("a.xls")
    assert texts("a.xls") == {"5": RIVER}


def test_what_is_no_workbook_is_refused() -> None:
    assert "save it again as .xlsx" in refusal(write("a.xls", "<html><table></table></html>"))
