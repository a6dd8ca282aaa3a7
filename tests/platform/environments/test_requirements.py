import pytest
from packaging.requirements import Requirement

from modelyard.core.errors import Invalid
from modelyard.environments import own_packages
from modelyard.environments.presets import PRESETS
from modelyard.environments.requirements import parse


def test_a_file_is_read_as_pip_reads_it():
    text = (
        "\ufeff# Models\r\nnumpy >= 2  # for arrays\r\n\r\njax[cuda12]\\\n==0.6.*\ncolorama; os_name=='nt'\nnumpy>=2\n"
    )
    expected = ["numpy>=2", "jax[cuda12]==0.6.*", 'colorama; os_name == "nt"']
    assert parse(text) == parse(text.splitlines()) == parse(text.splitlines(keepends=True)) == expected
    assert parse(["torch==2.13.0+cpu", "scikit-learn\\"]) == ["torch==2.13.0+cpu", "scikit-learn"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("-r base.txt", "has the option -r, and options are not allowed. Copy that file's lines here."),
        ("-e .", "has the option -e"),
        ("--extra-index-url=https://ann:hunter2@packages.example/simple", "has the option --extra-index-url"),
        ("-ihttps://ann:hunter2@packages.example", "has the option -i"),
        ("numpy==2.0 \\\n  --hash=sha256:00", "Export the file without hashes."),
        ("numpy --config-settings=a=b", "has the option --config-settings"),
        ("tool @ https://ann:hunter2@packages.example/tool.whl", "has an address"),
        ("git+ssh://git.example/tool", "has an address"),
        ("tool@../tool", "has an address"),
        (".", "is a path"),
        ("/srv/wheels/tool", "is a path"),
        ("src/tool[extra]", "is a path"),
        ("tool-1.0-py3-none-any.whl", "is a path"),
        ("tool-1.0.TAR.GZ", "is a path"),
        ("numpy=2.0", 'is not understood: "numpy=2.0". Write it like'),
        ("numpy pandas", "is not understood"),
        ("${PACKAGE}", "is not understood"),
        ("num\0py", "has the character U+0000"),
        ("numpy≥2", "has the character U+2265"),
        ("n" * 501, "is longer than 500 characters"),
        ("Keel>=1", "puts a condition on keel, which is always the site's own"),
        ("keel[tpu]", 'asks for the extra "tpu" of keel, which has cuda12 and cuda13'),
    ],
)
def test_a_line_that_is_no_package_is_refused_by_its_number(line, said):
    with pytest.raises(Invalid, match=r"^Line 3 of the requirements ") as refusal:
        parse(["# first", "pandas", line])
    assert said in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_there_is_a_limit_to_how_many():
    with pytest.raises(Invalid, match="at most 1,000"):
        parse(f"package{number}" for number in range(1001))


def test_no_index_is_ever_asked_for_the_sites_own_packages():
    def names(*lines):
        return {Requirement(line).name for line in own_packages.expanded(lines)}

    assert {"llvmlite", "numpy", "mpi4py", "mpich", "httpx", "six"} <= names("KEEL", "modelyard", "six")
    assert not names("KEEL", "modelyard") & {"KEEL", "keel", "modelyard", "django"}
    assert {name for name in names("keel[cuda12]") - names("keel") if "cupy" in name} == {"cupy-cuda12x"}


def test_the_presets_are_valid():
    assert {name: tuple(parse(lines)) for name, lines in PRESETS.items()} == PRESETS
