import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm
import numpy as np
import pytest

import keel
from keel import numpy as knp
from keel._compiler import disk_cache
from keel._compiler.cpu import codegen, native


@pytest.fixture
def folder(tmp_path, setting):
    add(0)  # keel's own native code is loaded first, so that every entry is the test's.
    setting("compilation_cache_dir", tmp_path / "code")
    return tmp_path / "code"


@pytest.fixture
def compiled(folder, monkeypatch):
    """Grows whenever machine code is generated."""
    calls, generate = [], codegen.object_files
    monkeypatch.setattr(codegen, "object_files", lambda *args: calls.append(1) or generate(*args))
    return calls


def add(n):
    assert keel.jit(lambda x: x * 3 + n)(np.int32(2)) == 6 + n


def entries(folder):
    return sorted(folder.glob("*.code"))


def python(script, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("KEEL_", "XDG_"))}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True, check=False)


def test_a_second_process_generates_no_code_and_gets_its_own_constants(tmp_path):
    script = """
import numpy as np, keel
from keel._compiler.cpu import codegen
if {again}:
    codegen.object_files = lambda *args: exit("It was compiled again.")
table = np.arange(3.0) + {again}
print(keel.jit(lambda x: keel.numpy.sort(x * table))(np.array([5.0, 3, 1])).tolist())
"""
    printed = [python(script.format(again=again), HOME=str(tmp_path)).stdout for again in (0, 1)]
    assert printed == ["[0.0, 2.0, 3.0]\n", "[3.0, 5.0, 6.0]\n"]
    (used,) = {path.parent for path in tmp_path.rglob("*.code")}
    assert stat.S_IMODE(used.stat().st_mode) == 0o700


def test_the_environment_sets_the_cache_and_a_bad_value_is_named():
    script = "from keel import config as c; print(c.enable_compilation_cache, c.compilation_cache_dir, c.cpu_threads)"
    given = {"KEEL_ENABLE_COMPILATION_CACHE": "0", "KEEL_COMPILATION_CACHE_DIR": "here", "KEEL_CPU_THREADS": "3"}
    assert python(script, **given).stdout == "False here 3\n"
    assert (
        "not 'lots'. It was given in the environment, as KEEL_CPU_THREADS"
        in python(script, KEEL_CPU_THREADS="lots").stderr
    )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("jax_compilation_cache_dir", 3, "the path of a folder"),
        ("compilation_cache_max_size", -2, "-1 for no limit"),
        ("persistent_cache_min_compile_time_secs", "1", "a number"),
        ("cpu_threads", -1, "not negative"),
    ],
)
def test_a_bad_setting_is_refused(name, value, message):
    with pytest.raises(ValueError, match=message):
        keel.config.update(name, value)


@pytest.mark.parametrize("change", ["program", "threads", "processor", "llvmlite", "compiler"])
def test_code_is_reused_only_if_nothing_has_changed(change, compiled, monkeypatch, setting):
    add(1)
    add(1)
    assert len(compiled) == 1
    other = native.host()._replace(cpu="generic")
    {
        "program": lambda: None,
        "threads": lambda: setting("cpu_threads", 97),
        "processor": lambda: monkeypatch.setattr(native, "host", lambda: other),
        "llvmlite": lambda: monkeypatch.setattr("llvmlite.__version__", "9"),
        "compiler": lambda: monkeypatch.setattr(disk_cache, "_compiler", lambda: b"newer"),
    }[change]()
    add(2 if change == "program" else 1)
    assert len(compiled) == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("enable_compilation_cache", False),
        ("compilation_cache_max_size", 0),
        ("compilation_cache_max_size", 100),
        ("jax_persistent_cache_min_compile_time_secs", 1000),
        ("jax_persistent_cache_min_entry_size_bytes", 1 << 20),
    ],
)
def test_a_setting_keeps_code_off_the_disk(name, value, folder, setting):
    setting(name, value)
    add(1)
    assert not entries(folder)


@pytest.mark.parametrize("damage", ["emptied", "cut short", "one bit", "another program's", "writable by others"])
def test_a_damaged_entry_is_replaced(damage, folder, compiled):
    add(2)
    (other,) = entries(folder)
    add(1)
    (entry,) = set(entries(folder)) - {other}
    good = entry.read_bytes()
    if damage == "writable by others":
        entry.chmod(0o666)
    else:
        flipped = good[:200] + bytes([good[200] ^ 1]) + good[201:]
        contents = {"emptied": b"", "cut short": good[:-9], "one bit": flipped, "another program's": other.read_bytes()}
        entry.write_bytes(contents[damage])
    add(1)
    add(1)
    assert (len(compiled), entry.read_bytes()) == (3, good)


def test_a_folder_that_others_can_write_is_refused_with_one_warning(folder, compiled, caplog):
    add(1)
    folder.chmod(0o777)
    add(1)
    add(2)
    assert (len(compiled), len(entries(folder))) == (3, 1)
    assert caplog.text.count("another user could put machine code there") == 1


def test_a_folder_that_cannot_be_made_is_no_error(folder, compiled):
    folder.write_text("a file")
    add(1)
    assert (len(compiled), folder.read_text()) == (1, "a file")


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_is_no_error_and_still_serves(code, folder, compiled, monkeypatch):
    def fail(*args, **kwargs):
        raise OSError(code, os.strerror(code))

    add(1)
    before = set(folder.iterdir())
    monkeypatch.setattr(os, "replace", fail)
    monkeypatch.setattr(os, "utime", fail)
    add(1)
    add(2)
    assert (len(compiled), set(folder.iterdir())) == (2, before)


def test_the_entries_used_longest_ago_make_room_and_other_files_stay(folder, compiled, setting):
    setting("compilation_cache_max_size", 8 * 4096)
    add(1)
    (folder / "notes.code").write_text("")
    for n in range(2, 14):
        for entry in entries(folder):  # File times can be too coarse to tell these apart.
            os.utime(entry, (0, entry.stat().st_mtime - 1))
        add(n)
        add(1)
        assert len(entries(folder)) <= 8 + 1
    add(13)
    assert len(compiled) == 13
    add(2)
    assert len(compiled) == 14
    assert (folder / "notes.code").exists()


def test_writers_of_one_entry_do_not_disturb_its_readers(folder):
    objects = [os.urandom(300_000), b"", b"second"]

    def work(n):
        with keel.config.overriding("compilation_cache_dir", folder):
            return disk_cache.cached([str(n // 8)], lambda: objects) == objects

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(64)))
    assert len(list(folder.iterdir())) == 8 + 1


def test_a_module_compiled_in_parts_gives_the_same_bits(folder, monkeypatch, setting):
    def function(x):
        y, _ = keel.lax.scan(lambda carry, row: (knp.tanh(carry @ x) + row, None), x[0], x)
        return knp.sort(y), keel.nn.softmax(x @ x.T), knp.cumsum(x)

    setting("cpu_threads", 3)
    x, counts, split = np.random.default_rng(0).normal(size=(19, 19)), [], codegen.split
    monkeypatch.setattr(codegen, "split", lambda *args: counts.append(len(parts := split(*args))) or parts)
    found = []
    for characters, cache in [(10**9, False), (100, True), (100, True)]:
        monkeypatch.setattr(codegen, "CHARACTERS_PER_PART", characters)
        setting("enable_compilation_cache", cache)
        found.append([result.tobytes() for result in keel.jit(lambda x: function(x))(x)])
    assert found[0] == found[1] == found[2]
    assert (counts.count(3), counts[0]) == (1, 1)


@pytest.mark.skipif(not native.host().triple.startswith("x86_64"), reason="reads x86 assembly")
def test_a_part_finds_the_functions_of_another_at_any_distance(monkeypatch):
    monkeypatch.setattr(codegen, "CHARACTERS_PER_PART", 10)
    text = "define internal void @far() {\nret void\n}\ndefine ptr @address_of_it() {\nret ptr @far\n}"
    machine = llvm.Target.from_triple(native.host().triple).create_target_machine(reloc="pic", codemodel="small")
    assert "far@GOTPCREL" in machine.emit_assembly(llvm.parse_assembly(codegen.split(text, 2)[0]))


def test_an_error_in_any_part_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(codegen, "CHARACTERS_PER_PART", 10)
    text = "define i32 @longer_and_right() {\nret i32 0\n}\ndefine i32 @wrong() {\nret void\n}"
    with pytest.raises(RuntimeError, match="value doesn't match function result type"):
        codegen.object_files(text, native.host(), threads=2)
