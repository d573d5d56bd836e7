import pytest

from mlbench.errors import InputError
from mlbench.experiment.config.document import MAX_BYTES, read_document


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "c.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_document(path).value

    return read


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-4", 0.0001),
        ("1E3", 1000.0),
        (".5", 0.5),
        ("010", 10),
        ("60_000", 60000),
        ("'1e-4'", "1e-4"),
        ("1:30", "1:30"),
        ("2024-01-01", "2024-01-01"),
        ("none", "none"),
        ("None", None),
        ("False", False),
        ("yes", True),
        ("1e999", "1e999"),
    ],
)
def test_scalars_are_read_as_people_mean_them(read, text, value):
    found = read(f"key: {text}")["key"]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(read, encoding):
    assert read("a: é\r\nb: [1]\r\n".encode(encoding)) == {"a": "é", "b": [1]}


def test_anchors_and_merges_work(read):
    assert read("a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}")["b"] == {"p": 1, "q": 3}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3", r"c.yaml:3: 'a' is already given on line 1"),
        ("a:\n\tb: 1", r"c.yaml:2: .*tab"),
        ("a:\xa01\nb: 2", r"c.yaml:1: .*no-break space"),
        ("a: [1\nb: 2", r"c.yaml:2: this is not valid YAML"),
        ("a: 1\nb: é".encode("latin-1"), r"c.yaml:2: .*UTF-8"),
        ("a: !!python/name:os.getcwd ''", "tags"),
        ("a: &a [*a]", "holds itself"),
        ("[" * 5000, "nested"),
        (LAUGHS, "expands to more than"),
        ("#" * (MAX_BYTES + 1), "at most 256 KiB"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
