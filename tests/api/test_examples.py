"""The notebooks and the script in examples/."""

import runpy

import nbformat
import pytest
from nbclient import NotebookClient
from workspaces import ROOT

#: What each notebook's text says that its cells show.
SHOWN = {
    "estimators": ["alpha = 1: 0.0% ± 0.0%", "'is_calibrated': 'fails'"],
    "own_bound": ["sigma_w = 0.25: holds", "sigma_w = 4: fails", "repaired_holds: holds"],
    "own_loop": ["400 ", "reweighting_only_is_bayes_optimal: fails"],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("examples/notebooks/*.ipynb")), ids=lambda p: p.stem
)
def test_a_notebook_runs_and_ends_in_a_picture(path):
    cells = NotebookClient(nbformat.read(path, 4), timeout=300).execute().cells
    outputs = str([cell.get("outputs") for cell in cells])
    assert [text for text in SHOWN[path.stem] if text not in outputs] == []
    assert "image/png" in str(cells[-1].outputs)


@pytest.mark.llm
def test_hugging_faces_gpt2_is_audited_in_its_wrapper_and_refused_without():
    example = runpy.run_path(str(ROOT / "examples" / "hugging_face_gpt2.py"))
    assert example["main"](steps=3).verdicts == {"learns_in_context": "fails"}
    with pytest.raises(ValueError, match="wrap it in a module"):
        example["dualicl"].audit(example["InContextGpt2"](2).gpt2, example["WORLD"])
