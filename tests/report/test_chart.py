import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from aetherjudge.io.errors import InputError
from aetherjudge.report.chart import BLUE, VERMILION, chart, drawn_for


def line_chart(slice_id="", title="A line"):
    with chart("line", title, "", 1, slice_id) as made:
        made.panel.subplots().plot([0, 1])
    return made


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.filterwarnings("error")
def test_any_name_makes_a_well_formed_figure_inside_its_folder(tmp_path):
    name = '$x^$ --> <b style="a"> x="1.23456" \x01 日本'
    with chart("../odd", name, name, 1, "a;/b") as made:
        made.panel.subplots().set_yticks([0], [name])
    made.save(tmp_path)
    assert name.replace("\x01", " ") in texts((tmp_path / "odd.svg").read_bytes())


def test_rounding_in_the_layout_changes_no_byte_of_an_svg(tmp_path):
    def drawn(left):
        with chart("line", "A line", "", 1) as made:
            made.panel.add_axes((left, 0.2, 0.5, 0.5)).plot([0, 1])
        made.save(tmp_path)
        return (tmp_path / "line.svg").read_text(encoding="utf-8")

    assert (svg := drawn(0.2)) == drawn(0.2 + 1e-14)
    assert set(re.findall(r"url\(#(\w+)", svg)) == set(re.findall(r'<clipPath id="(\w+)', svg)) != set()


def test_a_chart_is_saved_and_shown_as_it_now_looks(tmp_path):
    made = line_chart().save(tmp_path / "before.png")
    made.panel.axes[0].set(facecolor="red", ylabel="Edited")
    shown, _ = made.save(tmp_path / "after.PNG")._repr_mimebundle_()
    pictures = (
        tmp_path / "before.png",
        tmp_path / "after.PNG",
        io.BytesIO(base64.b64decode(shown["image/png"])),
    )
    reds = [(np.array(Image.open(each).convert("RGB")) == (255, 0, 0)).all(axis=2).any() for each in pictures]
    assert reds == [False, True, True]
    assert "Edited" in texts(shown["image/svg+xml"])
    assert {path.name for path in tmp_path.iterdir()} == {"before.png", "after.PNG"}
    with pytest.raises(InputError, match="PNG or SVG"):
        made.save(tmp_path / "line.pdf")


def test_a_chart_replaces_its_own_files_and_never_another_slices(tmp_path, capsys):
    line_chart("4").save(tmp_path)
    line_chart("4", "Again").save(tmp_path)
    with drawn_for("4.1"):
        line_chart().save(tmp_path)
    assert {path.stem for path in tmp_path.iterdir()} == {"line", "slice-4.1-line"}
    assert {"Again", "AetherJudge, slice 4."} <= set(texts((tmp_path / "line.svg").read_bytes()))
    assert "AetherJudge, slice 4.1." in texts((tmp_path / "slice-4.1-line.svg").read_bytes())
    assert "saved as slice-4.1-line" in capsys.readouterr().err


def test_a_long_title_wraps_and_labels_of_lines_keep_apart():
    with chart("lines", "The candidate wins more often than the baseline " * 3, "", 2) as made:
        axes = made.panel.subplots()
        axes.set_xscale("log")
        for name in ("first", "second"):
            made.label_line(*axes.plot([1, 1000, 2000], [0, 1, np.nan], label=name))
        made.label_line(axes.axhline(1, color="C2"), "gate")
    assert {"first", "second", "1,000"} <= set(texts(made.drawing().files["svg"]))
    assert [each.get_color() for each in axes.texts] == [BLUE, VERMILION, "C2"]
    first, second, gate, title = (each.get_window_extent() for each in (*axes.texts, made.figure.texts[0]))
    assert not first.overlaps(second)
    assert not second.overlaps(gate)
    assert gate.x0 > axes.get_window_extent().x1
    assert max(second.x1, title.x1) <= made.figure.bbox.x1
    assert title.y0 >= axes.get_window_extent().y1


def test_a_cloud_of_points_does_not_swell_the_svg():
    with chart("cloud", "A cloud", "", 2) as made:
        made.panel.subplots().plot(*np.random.default_rng(0).normal(size=(2, 5000)), ".")
    assert len(made.drawing().files["svg"]) < 100_000
