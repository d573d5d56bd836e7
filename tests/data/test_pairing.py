import pytest

from mlbench.data.loading import load_pair
from mlbench.errors import InputError
from tests.data.helping import spelled


def arff(declarations, rows):
    header = "".join(f"@attribute {one}\n" for one in declarations.split(";"))
    return f"@relation r\n{header}@data\n{rows}"


@pytest.fixture
def pair(write):
    def pair(train, test, **options):
        both = load_pair(write("train", train), write("test", test), **options)
        assert (both[0].attributes, both[0].target) == (both[1].attributes, both[1].target)
        return [spelled(data) for data in both]

    return pair


def test_libsvm_width_and_base_are_settled_together(pair):
    zero_based, wide = "1 0:5 1:6\n", "+1 1:7 3:8\n"
    assert pair(zero_based, wide) == [[[5, 6, 0, 0, 1]], [[0, 7, 0, 8, 1]]]
    assert pair(wide, zero_based) == [[[0, 7, 0, 8, 1]], [[5, 6, 0, 0, 1]]]


def test_a_column_in_one_libsvm_file_can_be_ignored(pair):
    assert pair("1 1:5\n", "2 1:7 3:8\n", ignore=["x3"]) == [[[5, 0, 1]], [[7, 0, 2]]]


@pytest.mark.parametrize(
    "rows", ["v,q,3,two\n?,r,0,one", "{2 3,3 two}\n{0 ?,1 r,3 one}"], ids=["dense", "sparse"]
)
def test_columns_and_labels_are_matched_by_name(pair, rows):
    train = arff("size real;note string;tint {p,q};class {u,v}", "1,one,p,u")
    test = arff("class {v,u};tint {q,r,p};size real;note string", rows)
    assert pair(train, test) == [
        [[1, "one", "p", "u"]],
        [[3, "two", "q", "v"], [0, "one", "r", None]],
    ]


def test_a_csv_test_file_takes_the_training_files_kinds(pair):
    train, test = "doors,note,y\n2,p,a\n5more,q,b\n", "doors,note,y\n2,,b\n"
    assert pair(train, test)[1] == [["2", None, "b"]]
    assert pair(arff("a real;y {3,5}", "1,3"), "y,a\n5,2\n")[1] == [[2, "5"]]


def test_labels_that_differ_in_case_or_a_final_stop_are_paired(pair):
    test = pair("a,y\nno,>50K\nyes,<=50K\n", "a,y\nYes,>50K.\nNO,<=50K.\n")[1]
    assert test == [["yes", ">50K"], ["no", "<=50K"]]


def test_labels_that_do_not_match_one_to_one_are_refused(pair):
    with pytest.raises(InputError, match=r"'RED' here but 'Red', 'red' in the training file"):
        pair(arff("y {Red,red}", "red"), arff("y {RED}", "RED"))


def test_the_test_file_need_not_have_an_ignored_column(pair):
    assert pair("id,a,y\n9,1,2\n", "a,y\n3,4\n", ignore=["id"]) == [[[1, 2]], [[3, 4]]]


@pytest.mark.parametrize(
    ("declarations", "cause"),
    [
        ("b real;y real", "lacks 'a'"),
        ("a real;b real;y real", "has 'b'"),
        ("a {p};y real", "'a' is nominal here but numeric"),
        ("a real;z real", "no column 'y'"),
    ],
)
def test_files_that_differ_are_refused_by_name(pair, declarations, cause):
    with pytest.raises(InputError, match=f"test: .*{cause}"):
        pair(arff("a real;y real", ""), arff(declarations, ""))
