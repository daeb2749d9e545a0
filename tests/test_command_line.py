import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gamete.cli import main
from published import G_BOOK, G_OURS

PICTURE = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PICTURE).save("in.png")


@pytest.fixture
def gamete(capsys):
    def run(line, *more):
        assert main([*line.split(), *more]) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in line else printed

    return run


def test_info(gamete, isa, monkeypatch):
    monkeypatch.setenv("GAMETE_THREADS", "1")
    assert gamete("info").splitlines()[1:] == [f"instruction set: {isa}", "threads: 1"]


def test_evolve_reports_a_fresh_score_and_plots(gamete):
    found = gamete("robby evolve --preset book --generations 150 --seed 1 --plot a.png --json")
    again = gamete("robby score --seed 2 --json", found["strategy"])
    assert found["score"] == pytest.approx(again["score"], abs=6 * found["stderr"])
    assert found["score"] > 0 < found["seconds"]
    with Image.open("a.png") as plot:
        assert plot.width > 500


def test_evolve_resumes(gamete):
    evolve = "robby evolve --preset book --json --generations"
    gamete(f"{evolve} 10 --seed 1 --checkpoint run.npz")
    resumed = gamete(f"{evolve} 20 --checkpoint run.npz --resume")
    assert resumed["strategy"] == gamete(f"{evolve} 20 --seed 1")["strategy"]


@pytest.mark.parametrize(
    "content",
    [
        G_OURS,
        f"\ufeff{G_OURS}\r\n",
        "\r".join(G_OURS),
        "\t \u00a0".join([G_OURS[:99], G_OURS[99:]]),
    ],
    ids=["clean", "bom", "lines", "spaces"],
)
def test_a_strategy_file_may_have_any_white_space(gamete, content):
    Path("my strategy.txt").write_bytes(content.encode())
    score = "robby score --seed 0 --sessions 999 --json"
    assert gamete(score, "my strategy.txt") == gamete(score, G_OURS) == gamete(score, *G_OURS)


@pytest.mark.parametrize("form", ["", "--json"])
def test_the_saved_output_of_evolve_is_scored_and_replayed(gamete, capsys, form):
    evolve = "robby evolve --preset book --generations 3 --seed 1"
    strategy = gamete(f"{evolve} --json")["strategy"]
    main(f"{evolve} {form}".split())
    Path("saved").write_text(capsys.readouterr().out)
    for command in ("robby score --sessions 99 --seed 0", "robby replay --seed 0"):
        assert gamete(command, "saved") == gamete(command, strategy)


ACTIONS = np.array(list(map(int, G_OURS)))
NOTATIONS = {
    "commas": ",".join(G_OURS),
    "semicolons": ";".join(G_OURS) + ";;\r\n",
    "quoted": f'"{G_OURS}"',
    "list": str(ACTIONS.tolist()),
    "list of scalars": str(list(ACTIONS)),
    "tuple of strings": str(tuple(G_OURS)),
    "array": str(ACTIONS),
    "array's repr": repr(ACTIONS.astype(np.uint8)),
    "floats": str(ACTIONS.astype(float)),
    "savetxt": "# Robby 2\n" + "\n".join(f"{action:.18e}" for action in ACTIONS),
    "scientific": ",".join(f"{action:.0E}" for action in ACTIONS),
    "fenced": f"```text\n{G_OURS}\n```",
    "label": f"strategy 1: {G_OURS}",
    "wrapped report": f"{G_OURS[:80]}\n{G_OURS[80:]}\nscore 483.21 +/- 0.06",
    "indented JSON": json.dumps({"seed": 2**64 - 1, "strategy": G_OURS, "score": 4.5}, indent=2),
}


@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_strategy_may_be_in_any_usual_notation(gamete, notation):
    Path("saved").write_text(NOTATIONS[notation])
    score = "robby score --seed 0 --sessions 999 --json"
    assert gamete(score, "saved") == gamete(score, NOTATIONS[notation]) == gamete(score, G_OURS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{G_OURS}\nscore 483\n{G_BOOK}\nscore 483\n", "2 strategies"),
        (f"{G_OURS}\n5\n", "not 244"),
        (json.dumps({"strategy": G_OURS[1:]}), "not 242"),
        (json.dumps({"score": 483.2, "seed": 1}), "line 1 was skipped for the word 'score'"),
        (",".join(["1.5", *G_OURS[2:]]), "character 2 is '.'"),
        (",".join(["1.05", *G_OURS[2:]]), "character 2 is '.'"),
        (",".join(["-1", *G_OURS[1:]]), "character 1 is '-'"),
        (f"{G_OURS[:9]}O{G_OURS[10:]}", "character 10 is 'O'"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_file_that_is_not_one_strategy_is_refused_with_the_cause(capsys, content, cause):
    Path("saved").write_text(content)
    assert main(["robby", "score", "saved"]) == 1
    assert cause in capsys.readouterr().err


def test_score_names_its_encoding_and_a_better_one(gamete):
    misread = gamete("robby score --seed 0", G_BOOK)
    assert float(misread.split()[1]) == pytest.approx(-12, abs=3)
    assert "encoding ours" in misread
    assert "try --encoding book" in misread
    right = gamete("robby score --encoding book --seed 0 --json", G_BOOK)
    assert (round(right["score"]), right["note"]) == (483, None)


def test_replay(gamete):
    score = gamete("robby score --sessions 1 --seed 5 --json", G_OURS)["score"]
    shown = gamete("robby replay --seed 5", G_OURS)
    assert f"step 200   score {score:g}" in shown
    assert f"score {score:g}" in gamete("robby replay --seed 5 --gif a.gif", G_OURS)
    with Image.open("a.gif") as animation:
        assert animation.n_frames == 201


def test_sines(gamete):
    found = gamete("sines --seed 0 --plot a.svg --json")
    assert found["fun"] == pytest.approx(3 - (np.sin(2 * np.array(found["x"])) ** 2).sum())
    assert found["fun"] < 1 + 1e-9
    assert "last population" in Path("a.svg").read_text()
    assert gamete("sines --preset classic --seed 0 --json")["fun"] < 1.0001


@pytest.mark.parametrize("name", ["out.png", "OUT.BMP", "out.tiff", "out.ppm", "out.tga"])
def test_image_writes_an_exact_copy(gamete, name):
    assert gamete(f"image in.png {name} --json")["accuracy"] == 1
    with Image.open(name) as copy:
        assert np.array_equal(copy, PICTURE)
    assert sorted(os.listdir()) == sorted(["in.png", name])


def test_image_records_a_gif(gamete):
    found = gamete("image in.png out.png --preset classic --generations 9 --gif a.gif --json")
    assert found["generations"] == 9
    assert 0.6 < found["accuracy"] < 0.9
    with Image.open("a.gif") as animation:
        assert animation.n_frames >= 9


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs a virtual display")
def test_image_shows_a_window():
    pytest.importorskip("tkinter")
    command = [
        "xvfb-run",
        "-a",
        sys.executable,
        "-m",
        "gamete",
        "image",
        "in.png",
        "o.png",
        "--show",
    ]
    assert "an exact copy" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"robby score {G_OURS[1:]}", "not 242"),
        (f"robby score 7{G_OURS[1:]}", "'7'"),
        (f"robby score {G_OURS} --sessions 0", "sessions"),
        ("robby score missing.txt", "missing.txt"),
        ("robby score in.png", "not UTF-8"),
        ("robby evolve --rate 1.5", "--rate"),
        ("robby evolve --seed -1", "seed"),
        ("robby evolve --plot nowhere/a.png", "cannot write"),
        ("robby evolve --plot a.txt", ".png"),
        ("robby evolve --checkpoint in.png", "exists"),
        ("robby evolve --checkpoint in.png --resume", "not a gamete checkpoint"),
        ("robby", "ACTION"),
        ("image missing.png out.png", "missing.png"),
        ("image cut.png out.png", "truncated"),
        ("image text.png out.png", "not an image"),
        ("image in.png out.jpg", "use PNG"),
        ("image in.png ./in.png", "the input"),
        ("image in.png out.png --gif in.png", "the input"),
        ("image in.png nowhere/out.png", "cannot write"),
        ("image in.png out.png --generations -1", "generations"),
        pytest.param(
            "image in.png out.png --show",
            "--show needs",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="always has a display"),
        ),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_gets_one_line_and_touches_nothing(monkeypatch, capsys, line, cause):
    monkeypatch.delenv("DISPLAY", raising=False)
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:900])
    Path("text.png").write_text("hello")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit) as caught:
        sys.exit(main(line.split()))
    printed = capsys.readouterr()
    assert caught.value.code
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
