import pytest

import mlbench
from mlbench.data import limits
from tests.data.helping import TABLE, contents, reading_with, refusal, spelled

CLEAN = "size,shape,kind\n1.5,round,a\n20,long,b\n-3,round,a\n4,long,b\n"


def kinds(data):
    return [column.kind for column in (*data.attributes, data.target)]


def test_kinds_quotes_and_missing_cells(write):
    data = mlbench.load(write("a.csv", TABLE))
    assert kinds(data) == ["numeric", "nominal", "date", "nominal", "nominal"]
    assert spelled(data) == [
        [4.25, "red", 946598400, 'needs paint, "soon"', "no"],
        [None, "sea green", None, "two\nlines", "yes"],
        [-0.001, "red", 1709202600, "plain", "yes"],
        [12, None, 1709251200, "plain", "no"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace("1.5", '"1,5"'),
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("round", '"round"'),
        CLEAN.replace("\n", ",\n"),
        "\n" + CLEAN.replace("b\n", "b\n  \n,,\n"),
        CLEAN.rstrip(),
        CLEAN.replace("kind\n", "kind,\n"),
        "My table\n\n" + CLEAN,
        "My table,,\n,,\n" + CLEAN,
        "Sizes, shapes, kinds\n\n" + CLEAN,
        'Rows,4\r\n"Made by\na tool"\r\nSpring, 2024, in all, by us\n' + CLEAN,
        "sep=;\nSizes, in cm\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Measured,,Judged\n" + CLEAN,
    ],
    ids=range(19),
)
def test_files_as_people_save_them(write, text):
    assert contents(mlbench.load(write("a.csv", text))) == contents(
        mlbench.load(write("b.csv", CLEAN))
    )


def test_a_first_row_of_data_is_kept(write):
    data = mlbench.load(write("a.csv", CLEAN.split("\n", 1)[1]))
    assert spelled(data) == spelled(mlbench.load(write("b.csv", CLEAN)))
    assert data.target.name == "x3"


def test_an_accent_is_one_label_however_it_is_stored(write):
    data = mlbench.load(write("a.csv", "a,b\n1,caf\u00e9\n2,cafe\u0301\n"))
    assert data.target.values == ("caf\u00e9",)


def test_what_pandas_writes(write):
    assert mlbench.load(write("a.csv", "0,1,2\n5,6,7\n")).X.tolist() == [[5, 6]]
    assert kinds(mlbench.load(write("b.csv", ",a,b\n0,5,6\n1,7,8\n")))[0] == "string"


def test_many_distinct_texts_are_strings_except_in_the_target(write):
    rows = "".join(f"id{i},{'pq'[i % 2]},class{i}\n" for i in range(30))
    assert kinds(mlbench.load(write("a.csv", "a,b,c\n" + rows))) == ["string", "nominal", "nominal"]


def test_numbers_are_labels_when_text_comes_later(write):
    path = write("a.csv", "doors,y\n" + "2,0\n" * 20 + "5more,1\n" * 20)
    with reading_with(16, 1):
        assert mlbench.load(path).attributes[0].values == ("2", "5more")


def test_words_for_missing_apply_only_among_numbers(write):
    data = mlbench.load(write("a.csv", "a,b\n1,null\nn/a,NA\nnull,?\nNaN,x\n"))
    assert spelled(data) == [[1, "null"], [None, None], [None, None], [None, "x"]]


@pytest.mark.parametrize(
    ("text", "start", "cause"),
    [
        (CLEAN + "1,round\n", "6: ", "2 cells"),
        (CLEAN + "1,round,a,b\n", "6: ", "4 cells"),
        (CLEAN + '1,round,"a\n2,long,b\n', "6: ", "never closed"),
        (CLEAN + '1,"ro"und,a\n', "6: ", "closing quote"),
        (CLEAN + '1,"ro\nund",a\nabout 7,long,b\n', "8: ", "'about 7' is not a number"),
        ("a,b,y\ncm,-,\n1,2,x\n3,4,y\n", "2: ", "a row of units"),
        (CLEAN + "size,shape,kind\n" + CLEAN, "6: ", "repeats the header"),
        (CLEAN + "22.5,Total,\n", "6: ", "totals"),
        (CLEAN + "1,caf\udce9,a\n", "6: ", "UTF-8"),
        (CLEAN.replace("kind\n", "kind\ncm,-,-\n"), "2: ", "'cm' is not a number"),
        ("a,b\n$5,x\n7,y\n€6,x\n", "4: ", "'a' has both '$5' and '€6'"),
        ("a,a\n1,2\n", "1: ", "two columns are named 'a'"),
        ("a;b\n1,234;x\n2,500;y\n", "2: ", "thousands separator or a decimal mark"),
        ("a,b\n1 kg,x\n2 kg,y\n", "2: ", "'1 kg' is not a number"),
        ("a,b\n0%,x\n5%,y\n5,y\n", "4: ", "one unit"),
        ("a,b\n2024-01-31,x\n2024-02-31,y\n", "3: ", "not a date"),
        ("land,2019,2020,2021\nPeru,1,2,3\n", "1: ", "names or data"),
        ("400,410,420,430,440,450,460,470\n5,3,4,1,2,2,3,1\n", "1: ", "names or data"),
        ("red,long\nred,short\nblue,long\n", "1: ", "looks like data"),
        (CLEAN + "1,Round.,a\n", "6: ", "'shape' has both 'Round.' and 'round'"),
    ],
    ids=range(20),
)
def test_doubtful_files_are_refused_at_their_line(write, text, start, cause):
    message = refusal(write("a.csv", text.encode(errors="surrogateescape")))
    assert message.startswith(start)
    assert cause in message


def test_a_doubtful_column_can_be_ignored(write):
    path = write("a.csv", "day,a,b\n2024-02-01,1,x\n2024-02-31,2,y\n")
    assert spelled(mlbench.load(path, ignore=["day"])) == [[1, "x"], [2, "y"]]


def test_too_many_columns_are_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_COLUMNS", 2)
    assert "over the limit" in refusal(write("a.csv", CLEAN))


def test_titles_are_counted_in_line_numbers_whatever_the_buffer(write):
    with reading_with(4, 1):
        assert refusal(write("a.csv", "A title\nand more\n\n" + CLEAN + "1,long\n")).startswith(
            "9: "
        )


@pytest.mark.parametrize(
    "text",
    [
        "7,,\n1,p,q\n2,r,s\n3,p,s\n",
        ",note,mood\nann,calm,up\nbob,brisk,down\ncy,slow,level\n",
        "a,,c\nx,NA,y\nz,1,w\nv,2,u\n",
        "a,,c\nx,p,y\nx,1,y\nz,p,y\nz,p,y\n",
    ],
    ids=range(4),
)
def test_a_first_row_with_gaps_is_no_title(write, text):
    assert not mlbench.load(write("a.csv", text)).notes


def test_text_with_no_header_keeps_its_first_row(write):
    rows = [f"{a},{b},{c}" for a in ("lo", "hi") for b in ("lo", "hi") for c in "pqrs"]
    assert spelled(mlbench.load(write("a.csv", "\n".join(rows)))) == [r.split(",") for r in rows]


@pytest.mark.parametrize(
    "day",
    ["0{}/02/2024", "{}.2.2024", "2024/2/{}", "{}-Feb-24", '"Feb {}, 2024"', "2024020{}T000000"],
)
def test_a_date_in_any_spelling_is_no_label(write, day):
    rows = "".join(f"{day.format(1 + at % 3)},{at},{'ab'[at % 2]}\n" for at in range(12))
    assert kinds(mlbench.load(write("a.csv", "day,a,y\n" + rows)))[0] == "string"


def test_dates_in_two_spellings_are_not_refused(write):
    text = "day,y\n2024-01-31,a\n2024-02-01,b\n2/2/2024,a\n"
    assert kinds(mlbench.load(write("a.csv", text)))[0] == "string"


def test_kept_columns_are_read_as_numbers_or_labels(write):
    path = write("a.csv", ",note,y\n" + "".join(f"{at},n{at},a\n" for at in range(1200)))
    data = mlbench.load(path, keep=["x1", "note"])
    assert kinds(data) == ["numeric", "nominal", "nominal"]
    assert spelled(data)[-1] == [1199, "n1199", "a"]
    assert "Did you mean 'note'" in refusal(path, keep="notes")


def test_numbers_beside_a_name_for_the_class_are_names(write):
    data = mlbench.load(write("a.csv", "400,410,class\n0.3,1.2,oak\n0.1,1.1,elm\n"))
    assert (data.attributes[0].name, data.target.values) == ("400", ("elm", "oak"))


def test_every_level_of_an_unnamed_index_is_row_names(write):
    assert mlbench.load(write("a.csv", ",,a,b,y\n0,0,5,6,p\n0,1,7,8,q\n")).row_names == ("x1", "x2")
