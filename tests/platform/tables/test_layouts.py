"""Text as people and other programs lay it out."""

import pytest

from modelyard.tables import ReadOptions, TableError, read_table

NAMES = ["city", "price", "count"]
ROWS = [("Oslo", 1.5, 3), ("New York", 20.25, None), ("Lima", -3.0, 12)]
BODY = "Oslo,1.5,3\nNew York,20.25,\nLima,-3.0,12\n"
CLEAN = "city,price,count\n" + BODY
LAYOUTS = {
    "aligned left": "city       price   count\nOslo       1.5     3\nNew York   20.25\nLima       -3.0    12\n",
    "aligned right": "    city  price  count\n    Oslo   1.50      3\nNew York  20.25     NA\n    Lima  -3.00     12\n",
    "aligned tightly": "    city price count\n    Oslo  1.50     3\nNew York 20.25      \n    Lima -3.00    12\n",
    "single spaces": '"city" "price" "count"\n"Oslo" 1.5 3\n"New York" 20.25 NA\n"Lima" -3 12\n',
    "aligned under a title": "Prices of the year\n\ncity      price  count\n--------  -----  -----\n"
    "Oslo      1.5    3\nNew York  20.25\nLima      -3.0   12\n",
    "psql": "   city   | price | count\n----------+-------+------\n Oslo     |   1.5 |     3\n"
    " New York | 20.25 |\n Lima     |  -3.0 |    12\n(3 rows)\n",
    "sqlcmd": "city     price count\n-------- ----- -----\nOslo       1.5     3\nNew York 20.25  NULL\n"
    "Lima      -3.0    12\n\n(3 rows affected)\n",
    "spaces and tabs": 'city  price  count\nOslo\t1.5    3\n"New York"\t20.25  ?\nLima\t-3.0   12\n',
    "markdown": "| city | price | count |\n|---|---:|---|\n| Oslo | 1.5 | 3 |\n| New York | 20.25 | |\n"
    "| Lima | -3.0 | 12 |\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "comments": "# made by a script, version 2\n# units: none\n" + CLEAN.replace("Lima", "# checked\nLima"),
    "export details": f"Report:,Prices\nDate:,2024-01-05\n\n{CLEAN}",
    "padded export details": f"Report:,Prices,\nDate:,2024-01-05,\n,,\n{CLEAN}",
    "title with a comma": f"Prices, by city, for the year, 2024\n\n{CLEAN}",
    "group names": f"Place,Sales,\n{CLEAN}",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in CLEAN.splitlines()),
    "footnotes": f"{CLEAN}\nSource: the shop\n* provisional\n",
    "padded footnotes": f"{CLEAN},,\nMade on Monday,,\n",
    "padded quotes": ' "city" , "price" , "count"\n "Oslo" , 1.5 , 3\n "New York" , 20.25 ,\n "Lima" , -3.0 , 12\n',
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "quoted sep line": '"sep=|"\r\n' + CLEAN.replace(",", "|"),
    "joined files": "\ufeff" + CLEAN.replace("Lima", "\ufeffcity,price,count\nLima") + "\x1a",
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_clean_table(layout, streamed, small_blocks):
    if streamed:
        small_blocks(24)
    frame = read_table(LAYOUTS[layout].encode()).frame
    assert (frame.columns, frame.rows()) == (NAMES, ROWS)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("Prices,\n,\ncity,price\nOslo,1\nLima,2\n", ["city", "price"], [("Oslo", 1), ("Lima", 2)]),
        ("Staff\nname;role\nAnn;cook\nBob;host\n", ["name", "role"], [("Ann", "cook"), ("Bob", "host")]),
        ("a,b\n1,2\n\n3,4\n5,6\n", ["a", "b"], [(1, 2), (3, 4), (5, 6)]),
        ("7,,\n8,1,2\n9,3,4\n", ["column_1", "column_2", "column_3"], [(7, None, None), (8, 1, 2), (9, 3, 4)]),
        ("a,b,c\nx,1,2\nNew York,,\n", ["a", "b", "c"], [("x", 1, 2), ("New York", None, None)]),
        ("a,b,c\n1,2\n3,4,5\n6\n", ["a", "b", "c"], [(1, 2, None), (3, 4, 5), (6, None, None)]),
        ("a\tb\nr1\t1\t2\nr2\t3\t4\n", ["column_1", "a", "b"], [("r1", 1, 2), ("r2", 3, 4)]),
        ("full name\nAnn Lee\nBob Ray\n", ["full name"], [("Ann Lee",), ("Bob Ray",)]),
        ("price\n1,5\n2,25\n", ["price"], [(1.5,), (2.25,)]),
        ("note\nyes, please\nno\nmaybe\n", ["note"], [("yes, please",), ("no",), ("maybe",)]),
        ("1.5 2 3\n4.5  5 6\n", ["column_1", "column_2", "column_3"], [(1.5, 2, 3), (4.5, 5, 6)]),
        ("1,5;2,5\n3,5;4,5\n", ["column_1", "column_2"], [(1.5, 2.5), (3.5, 4.5)]),
        ("tags,n\na;b;c,1\nd;e;f,2\n", ["tags", "n"], [("a;b;c", 1), ("d;e;f", 2)]),
        ('zip,n\n="02116",1\n', ["zip", "n"], [("02116", 1)]),
        ('a,b\n"say \\"hi\\", Al",1\n', ["a", "b"], [('say "hi", Al', 1)]),
        ('a,b\n"Weird Al" Y,1\n"a 5" disk",2\n', ["a", "b"], [('"Weird Al" Y', 1), ('a 5" disk', 2)]),
        ('a\tb\n"whole"\t1\n"Hi" he said\t2\n', ["a", "b"], [('"whole"', 1), ('"Hi" he said', 2)]),
        ('a\tb\n"two\nlines"\t1\n"x""y"\t2\n', ["a", "b"], [("two\nlines", 1), ('x"y', 2)]),
        ("# by a script\n# x y\n1 2.5\n3 4.5\n5 6.5\n7 8.5\n", ["x", "y"], [(n, n + 1.5) for n in (1, 3, 5, 7)]),
        ("sample,400.5,401\nA,0.1,3\nB,0.2,4\n", ["sample", "400.5", "401"], [("A", 0.1, 3), ("B", 0.2, 4)]),
        ("name,9\ncity,4\n", ["column_1", "column_2"], [("name", 9), ("city", 4)]),
        ("id\tvector\na\t0.1  0.2\nb\t0.3  0.4\n", ["id", "vector"], [("a", "0.1  0.2"), ("b", "0.3  0.4")]),
        ("f,n\nx^2,1\n", ["f", "n"], [("x^2", 1)]),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_rows_are_told_from_what_surrounds_them(text, names, rows, streamed, small_blocks):
    if streamed:
        small_blocks(8)
    frame = read_table(text.encode()).frame
    assert (frame.columns, frame.rows()) == (names, rows)


@pytest.mark.parametrize(
    ("layout", "warning"),
    [
        ("footnotes", "2 lines below the table, from row 6"),
        ("export details", "Skipped 2 lines"),
        ("comments", "row 6"),
    ],
)
def test_no_line_is_left_out_silently(layout, warning):
    assert warning in " ".join(read_table(LAYOUTS[layout].encode()).warnings)


def test_a_header_of_words_that_may_be_data_is_reported():
    rows = "Bob,Lima\nCy,Rome\n"
    assert "Row 1 was taken as the header" in read_table(f"Ann,Oslo\n{rows}".encode()).warnings[0]
    assert read_table(f"Ann,Oslo\n{rows}".encode(), ReadOptions(header_row=1)).warnings == []
    for header in ("Name,Home", "who,where"):
        assert read_table(f"{header}\n{rows}".encode()).warnings == []


def test_unquoted_decimal_commas_are_refused_and_do_not_become_a_column():
    with pytest.raises(TableError, match="Row 2 has 3 cells"):
        read_table(b"name,price\na,1,5\nb,2,5\nc,3,5\n")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gb18030", "姓名,年龄\n张三,20\n"),
        ("gb18030", "name,sex\nAnn,女\nBob,男\n"),
        ("gb18030", "名称,n\n刘䶮𠀀的城市,1\n"),
        ("big5", "姓名,年齡\n陳大文,20\n"),
        ("big5", "city,n\n台北,1\n高雄,2\n"),
        ("shift_jis", "名前,年齢\n田中,20\n"),
        ("shift_jis", "item,n\nコーヒー,1\nパン,2\n"),
        ("shift_jis", "name,n\nﾔﾏﾀﾞ ﾀﾛｳ,1\nｽｽﾞｷ ﾊﾅｺ,2\n"),
        ("shift_jis", "氏名,ｶﾅ\n山田,ﾔﾏﾀﾞ\n佐藤,ｻﾄｳ\n"),
        ("cp1251", "city,n\nМОСКВА,1\nТВЕРЬ,2\n"),
        ("cp949", "이름,나이,도시\n김민수,20,서울특별시\n박지영,30,부산광역시\n"),
        ("cp1252", "name,t °C\nO’Neil’s,1\n"),
        ("cp1252", "Größe,país\nInformação,España\n"),
        ("cp1252", "item,unit\na,µg\n"),
        ("cp1250", "miasto,n\nŁódź,1\nBiałystok,2\n"),
        ("utf-16-le", "城市,说明\n北京,中国的首都\n"),
        ("utf-32", "a,b\né,1\n"),
    ],
)
def test_an_encoding_is_recognised_even_in_a_short_file(encoding, text):
    frame = read_table(text.encode(encoding)).frame
    assert frame.cast(str).write_csv() == text


def test_options_override_what_would_be_detected():
    data = "a title\n1:2:3\nNA:-999:007\nÃ©:4:8\n".encode("cp1252")
    options = ReadOptions(
        encoding="windows-1252", separator=":", header_row=2, missing=["-999"], types={"3": "integer"}
    )
    frame = read_table(data, options).frame
    assert (frame.columns, frame.rows()) == (["1", "2", "3"], [("NA", None, 7), ("Ã©", 4, 8)])
    assert read_table(b"a,b\nc,d\n", ReadOptions(header_row=0)).rows == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "zlib"}, "not an encoding"),
        ({"separator": "ab"}, "not a separator"),
        ({"header_row": 9}, "Row 9 is empty or lies past the end"),
        ({"types": {"prise": "text"}}, 'Did you mean "price"'),
        ({"encoding": "ascii"}, "Row 5 is not ASCII"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        read_table(f"{CLEAN}Köln,1,1\n".encode(), ReadOptions(**options))
